/* Moves a site between the engines. Each way is one transaction at its destination. */
#include "store/transfer.h"

#include "store/entries.h"
#include "store/files.h"
#include "store/postgres.h"
#include "store/scans.h"
#include "store/schema.h"
#include "store/shared.h"
#include "store/traffic.h"

static bool copy_history(struct db *from, struct db *to, struct error *err)
{
    return scans_copy(from, to, err) && traffic_copy(from, to, INT64_MIN, err);
}

static bool set_follows(struct db *local, bool follows, struct error *err)
{
    return db_run(local, "DELETE FROM outbox", DB_NO_ARGS, err) &&
           fact_set(local, FACT_FOLLOWS, follows, err);
}

/* The stamp is on disk before PostgreSQL commits, so that a crash after that leaves a true copy.
 * A folder that follows another database keeps the stamp by which that one knows it. */
static bool choose_stamp(struct db *local, int64_t *stamp, struct error *err)
{
    int64_t follows;
    if (!fact_get(local, FACT_FOLLOWS, &follows, err) || !fact_get(local, FACT_STAMP, stamp, err))
        return false;
    if (follows == 0)
        *stamp = store_random();
    bool ok = db_begin(local, DB_DURABLE, err) && fact_set(local, FACT_STAMP, *stamp, err);
    return db_end(local, ok, err);
}

static bool check_ledger(struct db *db, bool wanted, struct error *err)
{
    int64_t head;
    if (!shared_make_tables(db, err) || !entries_head(db, &head, err))
        return false;
    return (head > 0) == wanted ||
           error_set(err, ERROR_CONFLICT, "the PostgreSQL database %s",
                     wanted ? "holds no ledger" : "already holds a ledger; name an empty one");
}

static bool send_site(struct store *store, struct error *err)
{
    struct db *local = store->local, *shared = store->shared->db;
    int64_t head, stamp;
    bool ok = entries_head(local, &head, err) && db_begin(shared, DB_DURABLE, err) &&
              check_ledger(shared, false, err) && shared_lock(shared, SHARED_HISTORY, err) &&
              choose_stamp(local, &stamp, err) && entries_copy(local, shared, err) &&
              copy_history(local, shared, err) &&
              (head == 0 || shared_stamp(shared, head, stamp, err));
    if (!db_end(shared, ok, err))
        return false;
    ok = db_begin(local, DB_DURABLE, err) && set_follows(local, true, err);
    return db_end(local, ok, err);
}

static bool fetch_site(struct store *store, struct error *err)
{
    struct db *local = store->local, *shared = store->shared->db;
    bool ok = db_begin(shared, DB_DURABLE, err) && check_ledger(shared, true, err);
    if (!db_end(shared, ok, err))
        return false;
    ok = db_begin(shared, DB_READ, err) && shared_catch_up(store, err) &&
         db_begin(local, DB_DURABLE, err) && copy_history(shared, local, err) &&
         set_follows(local, false, err);
    if (!db_end(local, ok, err))
        return false;
    /* The move is complete; a node that cannot sign off drops from the list by itself. */
    struct error ignored;
    db_rollback(shared);
    nodes_leave(store, &ignored);
    return true;
}

static bool migrate(const char *folder, const char *postgres,
                    bool (*move)(struct store *store, struct error *err),
                    struct transfer_summary *summary, struct error *err)
{
    struct store *store = store_open_local(folder, false, err);
    bool ok = store != NULL && shared_open(store, postgres, NULL, err) &&
              postgres_connect(store->shared->db, true, err) && move(store, err) &&
              store_count(store->local, store->path, summary, err);
    store_close(store);
    if (ok)
        summary->bytes = files_size(folder, DATABASE_NAME);
    return ok;
}

bool store_migrate_to_postgres(const char *folder, const char *postgres,
                               struct transfer_summary *summary, struct error *err)
{
    if (files_size(folder, DATABASE_NAME) < 0)
        return error_set(err, ERROR_MISSING, "cannot find %s" DATABASE_NAME, folder);
    return migrate(folder, postgres, send_site, summary, err);
}

bool store_migrate_to_sqlite(const char *folder, const char *postgres,
                             struct transfer_summary *summary, struct error *err)
{
    return migrate(folder, postgres, fetch_site, summary, err);
}
