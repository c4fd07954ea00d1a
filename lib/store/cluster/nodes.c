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

/* Deletes the row of this folder's last run, unless that is the present one. */
static bool retire_last_run(struct cluster *cluster, int64_t *number, struct error *err)
{
    int64_t last;
    return fact_get(cluster->local, FACT_IDENTITY, &last, err) &&
           db_number(cluster->db,
                     "DELETE FROM nodes WHERE identity = ?1 AND identity <> ?2 RETURNING number",
                     DB_ARGS(db_int(last), db_int(cluster->identity)), number, err);
}

/* The last run's number is the last choice, since a clone may still be using it. */
bool nodes_register(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    int64_t head, last_number, number;
    if (!entries_head(cluster->local, &head, err) || !retire_last_run(cluster, &last_number, err) ||
        !db_run(db, "DELETE FROM nodes WHERE NOT (" LISTED ")", LISTED_ARGS, err) ||
        !db_number(db,
                   "INSERT INTO nodes SELECT ?1, n, ?2, ?6, ?3 FROM generate_series(1, ?4 - 1) n"
                   " WHERE n NOT IN (SELECT number FROM nodes WHERE identity <> ?1)"
                   " ORDER BY n = ?5, n LIMIT 1"
                   " ON CONFLICT (identity) DO UPDATE SET seen = ?3 RETURNING number",
                   DB_ARGS(db_int(cluster->identity), db_text(cluster->name), db_int(time(NULL)),
                           db_int(SCAN_NODE_NUMBERS), db_int(last_number), db_int(head)),
                   &number, err))
        return false;
    if (number == 0)
        return error_set(err, ERROR_CONFLICT, "%d nodes share this ledger already",
                         SCAN_NODE_NUMBERS - 1);
    return fact_set(cluster->local, FACT_NODE_NUMBER, number, err) &&
           fact_set(cluster->local, FACT_IDENTITY, cluster->identity, err);
}

bool nodes_report(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    int64_t head, listed;
    if (!entries_head(cluster->local, &head, err))
        return false;
    if (head == cluster->reported && when_monotonic() < cluster->next_report)
        return true;
    cluster->reported = head;
    cluster->next_report = when_monotonic() + REPORT_SECONDS;
    if (!db_number(db, "UPDATE nodes SET seq = ?2, seen = ?3 WHERE identity = ?1 RETURNING 1",
                   DB_ARGS(db_int(cluster->identity), db_int(head), db_int(time(NULL))), &listed,
                   err))
        return false;
    if (listed != 0)
        return true;
    bool ok = db_begin(db, DB_DURABLE, err) && cluster_lock(db, LOCK_LEDGER, err) &&
              nodes_register(cluster, err);
    return db_end(db, ok, err);
}

bool nodes_leave(struct cluster *cluster, struct error *err)
{
    return retire_last_run(cluster, &(int64_t){ 0 }, err);
}

bool nodes_select(struct db *db, struct db_rows *rows, struct error *err)
{
    return db_select(db,
                     "SELECT name, seq, (SELECT max(seq) FROM commits) - seq, seen FROM nodes"
                     " WHERE " LISTED " ORDER BY name, number",
                     LISTED_ARGS, rows, err);
}
