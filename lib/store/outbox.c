/* The shared history. Scans are written locally, listed in the outbox, and sent from there. */
#include "store/shared.h"

#include "base/when.h"
#include "store/entries.h"
#include "store/postgres.h"
#include "store/scans.h"
#include "store/traffic.h"

#define SEND_ROWS 512
#define SEND_SECONDS 0.1 /* after which the writer turns to other work */

/* An edit that this node has yet to carry out may erase or rename what it is about to send. */
static bool check_no_new_edits(struct store *store, struct error *err)
{
    int64_t head, edits;
    if (!entries_head(store->local, &head, err) ||
        !db_number(store->shared->db, "SELECT 1 FROM ledger WHERE seq > ?1 AND kind = ?2 LIMIT 1",
                   DB_ARGS(db_int(head), db_int(ENTRY_EDIT)), &edits, err))
        return false;
    store->shared->behind |= edits != 0;
    return edits == 0 || error_set(err, ERROR_UNAVAILABLE, "the ledger must catch up first");
}

static bool send_rows(struct store *store, const struct db_rows *rows, struct error *err)
{
    struct db *db = store->shared->db;
    int64_t first_day = (db_row(rows, 0)->number >> SCAN_SERIAL_BITS) / WHEN_DAY;
    bool ok = db_begin(db, DB_DURABLE, err) && shared_lock(db, SHARED_HISTORY, err) &&
              check_no_new_edits(store, err) && scans_merge(db, rows, err) &&
              traffic_copy(store->local, db, first_day, err);
    if (!db_end(db, ok, err))
        return false;
    ok = db_begin(store->local, DB_WRITE, err) &&
         db_run(store->local, "DELETE FROM outbox WHERE place <= ?1",
                DB_ARGS(*db_row(rows, rows->count - 1)), err);
    return db_end(store->local, ok, err);
}

void shared_send_history(struct store *store)
{
    struct shared *shared = store->shared;
    struct db_rows rows = { 0 };
    struct error ignored;
    double end = when_monotonic() + SEND_SECONDS;
    shared->unsent = true;
    while (shared->unsent && postgres_poll(shared->db, &shared->behind) && when_monotonic() < end &&
           db_select(store->local,
                     "SELECT " SCAN_COLUMNS SCAN_SAMPLE " FROM outbox o CROSS JOIN history h"
                     " WHERE h.place = o.place ORDER BY o.place LIMIT ?1",
                     DB_ARGS(db_int(SEND_ROWS)), &rows, &ignored) &&
           (rows.count == 0 || send_rows(store, &rows, &ignored)))
        shared->unsent = rows.count == SEND_ROWS;
    db_rows_free(&rows);
}

bool shared_trim_history(struct store *store, int64_t before, int64_t max_bytes)
{
    struct db *db = store->shared->db;
    struct error ignored;
    bool more = false;
    bool ok = db_begin(db, DB_DURABLE, &ignored) && shared_lock(db, SHARED_HISTORY, &ignored) &&
              scans_trim(db, before, max_bytes, &more, &ignored);
    return db_end(db, ok, &ignored) && more;
}
