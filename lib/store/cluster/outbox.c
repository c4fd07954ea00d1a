#include "store/cluster/state.h"

#include "base/when.h"
#include "store/cluster/postgres.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"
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

/* A scan whose place a clone of this node had taken stays in the outbox, under a new one. */
static bool note_sent(struct db *local, const struct db_rows *rows, const row_numbers *crowded,
                      struct error *err)
{
    int64_t node_number, place;
    bool ok = db_begin(local, DB_WRITE, err) &&
              fact_get(local, FACT_NODE_NUMBER, &node_number, err) &&
              db_run(local, "DELETE FROM outbox WHERE place <= ?1",
                     DB_ARGS(*db_row(rows, rows->count - 1)), err);
    for (size_t i = 0; ok && i < crowded->count; i++)
        ok = history_table_move(local, db_row(rows, crowded->items[i]), node_number, &place, err) &&
             db_run(local, "INSERT OR IGNORE INTO outbox VALUES (?1)", DB_ARGS(db_int(place)), err);
    return db_end(local, ok, err);
}

static bool send_rows(struct cluster *cluster, const struct db_rows *rows, struct error *err)
{
    struct db *db = cluster->db;
    row_numbers crowded = { 0 };
    int64_t first_day = (db_row(rows, 0)->number >> SCAN_SERIAL_BITS) / WHEN_DAY;
    bool ok = db_begin(db, DB_DURABLE, err) && cluster_lock(db, LOCK_HISTORY, err) &&
              check_no_new_edits(cluster, err) && history_table_merge(db, rows, &crowded, err) &&
              traffic_copy(cluster->local, db, first_day, err);
    ok = db_end(db, ok, err) && note_sent(cluster->local, rows, &crowded, err);
    cluster->unsent = !ok || rows->count == SEND_ROWS || crowded.count > 0;
    array_free(&crowded);
    return ok;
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
                     DB_ARGS(db_int(SEND_ROWS)), &rows, &ignored)) {
        if (rows.count == 0)
            cluster->unsent = false;
        else if (!send_rows(cluster, &rows, &ignored))
            break;
    }
    db_rows_free(&rows);
}

/* Scans are sent in order, so the database has lost the newest, if any. The search for one that it
 * still has doubles its step, since sending a scan again does no harm. */
bool outbox_refill(struct cluster *cluster, struct error *err)
{
    struct db_rows sent = { 0 };
    int64_t kept = 0, back = 0;
    bool ok;
    for (;; back = 2 * back + 1) {
        ok = db_select(cluster->local,
                       "SELECT place, id FROM history WHERE place NOT IN (SELECT place FROM outbox)"
                       " ORDER BY place DESC LIMIT 1 OFFSET ?1",
                       DB_ARGS(db_int(back)), &sent, err) &&
             (sent.count == 0 ||
              db_number(cluster->db, "SELECT place FROM history WHERE place = ?1 AND id = ?2",
                        (struct db_args){ db_row(&sent, 0), sent.columns }, &kept, err));
        if (!ok || sent.count == 0 || kept != 0)
            break;
    }
    db_rows_free(&sent);
    return ok && (back == 0 || db_run(cluster->local,
                                      "INSERT OR IGNORE INTO outbox"
                                      " SELECT place FROM history WHERE place > ?1",
                                      DB_ARGS(db_int(kept)), err));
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

void outbox_trim_future(struct cluster *cluster, int64_t now, int64_t keep, bool *more)
{
    struct db *db = cluster->db;
    struct error ignored;
    bool shared_more = false;
    bool ok = db_begin(db, DB_DURABLE, &ignored) && cluster_lock(db, LOCK_HISTORY, &ignored) &&
              history_table_trim_future(db, now, keep, &shared_more, &ignored);
    *more |= db_end(db, ok, &ignored) && shared_more;
}
