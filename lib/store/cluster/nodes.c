#include "store/cluster/state.h"

#include <time.h>

#include "base/when.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"
#include "store/sql/history_row.h"

#define REPORT_SECONDS 10
#define REPLACED_SECONDS (INT64_C(3) * REPORT_SECONDS)
#define RETIRED_SECONDS (7 * WHEN_DAY)

/* Leaves out a node that is long gone, or whose name a new state folder has taken over. */
#define LISTED                                                                                     \
    "seen > ?1 - ?2 AND NOT EXISTS"                                                                \
    " (SELECT FROM nodes newer WHERE newer.name = nodes.name AND newer.seen > nodes.seen + ?3)"
#define LISTED_ARGS DB_ARGS(db_int(time(NULL)), db_int(RETIRED_SECONDS), db_int(REPLACED_SECONDS))

bool nodes_register(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    int64_t number;
    if (!db_run(db, "DELETE FROM nodes WHERE NOT (" LISTED ")", LISTED_ARGS, err) ||
        !db_number(db,
                   "INSERT INTO nodes SELECT ?1, n, ?2, 0, ?3 FROM generate_series(1, ?4 - 1) n"
                   " WHERE n NOT IN (SELECT number FROM nodes WHERE identity <> ?1)"
                   " ORDER BY n LIMIT 1"
                   " ON CONFLICT (identity) DO UPDATE SET name = ?2, seen = ?3 RETURNING number",
                   DB_ARGS(db_int(cluster->identity), db_text(cluster->name), db_int(time(NULL)),
                           db_int(SCAN_NODE_NUMBERS)),
                   &number, err))
        return false;
    if (number == 0)
        return error_set(err, ERROR_CONFLICT, "%d nodes share this ledger already",
                         SCAN_NODE_NUMBERS - 1);
    return fact_set(cluster->local, FACT_NODE_NUMBER, number, err);
}

bool nodes_report(struct cluster *cluster, struct error *err)
{
    int64_t head;
    if (!entries_head(cluster->local, &head, err))
        return false;
    if (head == cluster->reported && when_monotonic() < cluster->next_report)
        return true;
    cluster->reported = head;
    cluster->next_report = when_monotonic() + REPORT_SECONDS;
    return db_run(cluster->db, "UPDATE nodes SET seq = ?2, seen = ?3 WHERE identity = ?1",
                  DB_ARGS(db_int(cluster->identity), db_int(head), db_int(time(NULL))), err);
}

bool nodes_leave(struct cluster *cluster, struct error *err)
{
    return db_run(cluster->db, "DELETE FROM nodes WHERE identity = ?1",
                  DB_ARGS(db_int(cluster->identity)), err);
}

bool nodes_select(struct db *db, struct db_rows *rows, struct error *err)
{
    return db_select(db,
                     "SELECT name, seq, (SELECT max(seq) FROM commits) - seq, seen FROM nodes"
                     " WHERE " LISTED " ORDER BY name, number",
                     LISTED_ARGS, rows, err);
}
