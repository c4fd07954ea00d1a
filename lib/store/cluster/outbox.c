#include "store/cluster/state.h"

#include "base/when.h"
#include "store/cluster/postgres.h"
#include "store/sql/entries.h"
#include "store/sql/history_table.h"
#include "store/sql/traffic.h"

#define SEND_ROWS 512
#define SEND_SECONDS 0.1 /* after which the writer turns to other work */

/* An edit that this node has yet to carry out may erase or rename what it is about to send. */
static bool check_no_new_edits(struct cluster *cluster, struct error *err)
{
    int64_t head, edits;
    if (!entries_head(cluster->local, &head, err) ||
        !db_number(cluster->db, "SELECT 1 FROM ledger WHERE seq > ?1 AND kind = ?2 LIMIT 1",
                   DB_ARGS(db_int(head), db_int(ENTRY_EDIT)), &edits, err))
        return false;
    cluster->behind |= edits != 0;
    return edits == 0 || error_set(err, ERROR_UNAVAILABLE, "the ledger must catch up first");
}

static bool send_rows(struct cluster *cluster, const struct db_rows *rows, struct error *err)
{
    struct db *db = cluster->db;
    int64_t first_day = (db_row(rows, 0)->number >> SCAN_SERIAL_BITS) / WHEN_DAY;
    bool ok = db_begin(db, DB_DURABLE, err) && cluster_lock(db, LOCK_HISTORY, err) &&
              check_no_new_edits(cluster, err) && history_table_merge(db, rows, err) &&
              traffic_copy(cluster->local, db, first_day, err);
    if (!db_end(db, ok, err))
        return false;
    ok = db_begin(cluster->local, DB_WRITE, err) &&
         db_run(cluster->local, "DELETE FROM outbox WHERE place <= ?1",
                DB_ARGS(*db_row(rows, rows->count - 1)), err);
    return db_end(cluster->local, ok, err);
}

void outbox_send(struct cluster *cluster)
{
    struct db_rows rows = { 0 };
    struct error ignored;
    double end = when_monotonic() + SEND_SECONDS;
    cluster->unsent = true;
    while (cluster->unsent && postgres_poll(cluster->db, &cluster->behind) &&
           when_monotonic() < end &&
           db_select(cluster->local,
                     "SELECT " SCAN_COLUMNS SCAN_SAMPLE " FROM outbox o CROSS JOIN history h"
                     " WHERE h.place = o.place ORDER BY o.place LIMIT ?1",
                     DB_ARGS(db_int(SEND_ROWS)), &rows, &ignored) &&
           (rows.count == 0 || send_rows(cluster, &rows, &ignored)))
        cluster->unsent = rows.count == SEND_ROWS;
    db_rows_free(&rows);
}

void outbox_trim_history(struct cluster *cluster, int64_t before, int64_t max_bytes,
                         struct trimmed *trimmed)
{
    struct db *db = cluster->db;
    struct error ignored;
    struct trimmed both = *trimmed;
    bool ok = db_begin(db, DB_DURABLE, &ignored) && cluster_lock(db, LOCK_HISTORY, &ignored) &&
              history_table_trim(db, before, max_bytes, &both, &ignored);
    if (db_end(db, ok, &ignored))
        *trimmed = both;
}
