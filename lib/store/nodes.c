/* Who follows the shared ledger, and how far. A node is a state folder; its name is for people. */
#include "store/shared.h"

#include <time.h>

#include "base/when.h"
#include "store/entries.h"
#include "store/scan.h"
#include "store/schema.h"

#define REPORT_SECONDS 10
#define REPLACED_SECONDS (INT64_C(3) * REPORT_SECONDS)
#define RETIRED_SECONDS (7 * WHEN_DAY)

/* Leaves out a node that is long gone, or whose name a new state folder has taken over. */
#define LISTED                                                                                     \
    "seen > ?1 - ?2 AND NOT EXISTS"                                                                \
    " (SELECT FROM nodes newer WHERE newer.name = nodes.name AND newer.seen > nodes.seen + ?3)"
#define LISTED_ARGS DB_ARGS(db_int(time(NULL)), db_int(RETIRED_SECONDS), db_int(REPLACED_SECONDS))

bool nodes_register(struct store *store, struct error *err)
{
    struct db *db = store->shared->db;
    int64_t number;
    if (!db_run(db, "DELETE FROM nodes WHERE NOT (" LISTED ")", LISTED_ARGS, err) ||
        !db_number(db,
                   "INSERT INTO nodes SELECT ?1, n, ?2, 0, ?3 FROM generate_series(1, ?4 - 1) n"
                   " WHERE n NOT IN (SELECT number FROM nodes WHERE identity <> ?1)"
                   " ORDER BY n LIMIT 1"
                   " ON CONFLICT (identity) DO UPDATE SET name = ?2, seen = ?3 RETURNING number",
                   DB_ARGS(db_int(store->identity), db_text(store->shared->name),
                           db_int(time(NULL)), db_int(SCAN_NODE_NUMBERS)),
                   &number, err))
        return false;
    if (number == 0)
        return error_set(err, ERROR_CONFLICT, "%d nodes share this ledger already",
                         SCAN_NODE_NUMBERS - 1);
    return fact_set(store->local, FACT_NODE_NUMBER, number, err);
}

bool nodes_report(struct store *store, struct error *err)
{
    struct shared *shared = store->shared;
    int64_t head;
    if (!entries_head(store->local, &head, err))
        return false;
    if (head == shared->reported && when_monotonic() < shared->next_report)
        return true;
    shared->reported = head;
    shared->next_report = when_monotonic() + REPORT_SECONDS;
    return db_run(shared->db, "UPDATE nodes SET seq = ?2, seen = ?3 WHERE identity = ?1",
                  DB_ARGS(db_int(store->identity), db_int(head), db_int(time(NULL))), err);
}

bool nodes_leave(struct store *store, struct error *err)
{
    return db_run(store->shared->db, "DELETE FROM nodes WHERE identity = ?1",
                  DB_ARGS(db_int(store->identity)), err);
}

bool store_nodes(struct store *store, store_node_fn *each, void *context, struct error *err)
{
    if (store->shared == NULL)
        return true;
    struct db_rows rows = { 0 };
    struct db *db = shared_db(store, err);
    bool ok = db != NULL &&
              db_select(db,
                        "SELECT name, seq, (SELECT max(seq) FROM commits) - seq, seen FROM nodes"
                        " WHERE " LISTED " ORDER BY name, number",
                        LISTED_ARGS, &rows, err);
    for (size_t i = 0; i < rows.count; i++) {
        const struct db_value *row = db_row(&rows, i);
        each(context, &(struct store_node){ .name = row[0].bytes.data,
                                            .position = row[1].number,
                                            .lag = row[2].number,
                                            .seen = row[3].number });
    }
    db_rows_free(&rows);
    return ok;
}
