#include "store/store.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "store/cluster/postgres.h"
#include "store/files.h"
#include "store/handle.h"
#include "store/old_format.h"
#include "store/schema.h"
#include "store/sql/facts.h"
#include "store/sql/history_table.h"
#include "store/sqlite.h"

static struct store *store_new(struct error *err)
{
    struct store *store = or_no_memory(sodium_init() < 0 ? NULL : calloc(1, sizeof *store), err);
    if (store != NULL)
        store->lock = -1;
    return store;
}

static struct store *keep_if(bool ok, struct store *store)
{
    if (ok)
        return store;
    store_close(store);
    return NULL;
}

static bool open_file(struct store *store, bool scratch, struct error *err)
{
    const char *path = store->path;
    /* SQLite would throw the log away and start afresh. */
    if (files_size(path, "") <= 0 && files_size(path, "-wal") > 0)
        return error_set(err, ERROR_DAMAGED,
                         "%s is damaged: it is missing or empty, but has a write-ahead log", path);
    if (!files_create(path, err))
        return false;
    store->local = sqlite_open(path, true, err);
    int64_t version;
    return store->local != NULL &&
           schema_identify(store->local, path, &schema_local, &version, err) &&
           (version == 0 || (schema_check(store->local, path, false, err) &&
                             old_format_resume(store->local, path, version, err))) &&
           sqlite_make_writer(store->local, scratch, err) &&
           (version == 0 || version == schema_local.version ||
            (store->old_format = old_format_keep(store->local, path, version, err)) != NULL) &&
           schema_upgrade(store->local, &schema_local, version, err);
}

struct store *store_open_local(const char *folder, bool scratch, struct error *err)
{
    struct store *store = store_new(err);
    if (store == NULL)
        return NULL;
    store->scratch = scratch;
    store->identity = fact_random();
    store->lock = files_lock_folder(folder, err);
    return keep_if(store->lock >= 0 && files_join(store->path, folder, DATABASE_NAME, err) &&
                       open_file(store, scratch, err),
                   store);
}

bool store_attach(struct store *store, const char *conninfo, struct error *err)
{
    store->cluster =
        cluster_new(conninfo, &schema_shared, store->local, store->path, store->identity, err);
    return store->cluster != NULL;
}

static bool check_stands_alone(struct store *store, struct error *err)
{
    int64_t follows;
    if (!fact_get(store->local, FACT_FOLLOWS, &follows, err))
        return false;
    return follows == 0 || error_set(err, ERROR_CONFLICT,
                                     "%s is a copy of a ledger in PostgreSQL: set store.postgres,"
                                     " or bring the ledger home with chaffctl migrate",
                                     store->path);
}

struct store *store_open(const struct store_options *options, struct error *err)
{
    struct store *store = store_open_local(options->folder, options->scratch, err);
    if (store == NULL)
        return NULL;
    bool shared = options->postgres != NULL && options->postgres[0] != '\0';
    bool ok = shared ? store_attach(store, options->postgres, err) &&
                           cluster_join(store->cluster, options->node, err)
                     : check_stands_alone(store, err);
    return keep_if(ok, store);
}

struct store *store_open_reader(const struct store *writer, struct error *err)
{
    struct store *store = store_new(err);
    if (store == NULL)
        return NULL;
    memcpy(store->path, writer->path, sizeof store->path);
    store->scratch = writer->scratch;
    store->identity = writer->identity;
    store->local = sqlite_open(store->path, false, err);
    bool ok = store->local != NULL &&
              db_script(store->local, "PRAGMA cache_size = -256; PRAGMA synchronous = OFF", err) &&
              (writer->cluster == NULL || store_attach(store, writer->cluster->conninfo, err));
    if (ok && writer->cluster != NULL)
        postgres_connect_like(store->cluster->db, writer->cluster->db);
    return keep_if(ok, store);
}

void store_close(struct store *store)
{
    if (store == NULL)
        return;
    cluster_free(store->cluster);
    old_format_finish(store->old_format);
    db_close(store->local);
    if (store->lock >= 0)
        close(store->lock);
    free(store);
}

bool store_is_shared(const struct store *store)
{
    return store->cluster != NULL;
}

bool store_claim_job(struct store *store, const char *job, int64_t now, int64_t interval,
                     bool *claimed, struct error *err)
{
    *claimed = false;
    struct db *db = store->cluster != NULL ? cluster_db(store->cluster, err) : store->local;
    /* A claim from far in the future came from a wrong clock, and must not block the job. */
    int64_t won;
    if (db == NULL ||
        !db_number(db,
                   "INSERT INTO jobs VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET time = ?2"
                   " WHERE abs(jobs.time - ?2) >= ?3 RETURNING 1",
                   DB_ARGS(db_text(job), db_int(now), db_int(interval)), &won, err))
        return false;
    *claimed = won != 0;
    return true;
}

bool store_add_due_revocation(struct store *store, int64_t token, struct error *err)
{
    return db_run(store->local, "INSERT OR REPLACE INTO facts VALUES ('" FACT_REVOKE "' || ?1, ?1)",
                  DB_ARGS(db_int(token)), err);
}

bool store_due_revocations(struct store *store, struct map *tokens, struct error *err)
{
    struct due {
        int64_t token;
    };
    struct db_rows rows = { 0 };
    *tokens = MAP_OF(struct due, token);
    bool ok = db_select(store->local, "SELECT value FROM facts WHERE name GLOB '" FACT_REVOKE "*'",
                        DB_NO_ARGS, &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++)
        ok = map_put(tokens, &db_row(&rows, i)->number) != NULL || error_no_memory(err);
    db_rows_free(&rows);
    return ok;
}

bool store_clear_due_revocations(struct store *store, struct error *err)
{
    return db_run(store->local, "DELETE FROM facts WHERE name GLOB '" FACT_REVOKE "*'", DB_NO_ARGS,
                  err);
}

bool store_save_time(struct store *store, int64_t time, struct error *err)
{
    return fact_set(store->local, FACT_TIME, time, err);
}

bool store_saved_time(struct store *store, int64_t *time, struct error *err)
{
    return fact_get(store->local, FACT_TIME, time, err);
}

static bool find_fullest_user(struct db *db, struct largest *largest, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db,
                        "SELECT mailbox, bytes FROM usage WHERE mailbox NOT LIKE '@%'"
                        " ORDER BY bytes DESC LIMIT 1",
                        DB_NO_ARGS, &rows, err);
    if (ok && rows.count > 0) {
        snprintf(largest->user, sizeof largest->user, "%s", db_row(&rows, 0)[0].bytes.data);
        largest->bytes = db_row(&rows, 0)[1].number;
    }
    db_rows_free(&rows);
    return ok;
}

bool store_usage(struct store *store, struct store_usage *usage, struct error *err)
{
    struct statvfs disk;
    if (statvfs(store->path, &disk) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "%s: %s", store->path, strerror(errno));
    int64_t wal_bytes = files_size(store->path, "-wal");
    *usage = (struct store_usage){
        .wal_bytes = wal_bytes > 0 ? wal_bytes : 0,
        .free_disk_bytes = (int64_t)(disk.f_bavail * disk.f_frsize),
    };
    return db_number(store->local, SCHEMA_FILE_BYTES, DB_NO_ARGS, &usage->database_bytes, err) &&
           fact_get(store->local, FACT_HISTORY_BYTES, &usage->history_bytes, err) &&
           history_table_largest(store->local, &usage->in_history, err) &&
           find_fullest_user(store->local, &usage->in_ledger, err);
}

bool store_nodes(struct store *store, store_node_fn *each, void *context, struct error *err)
{
    if (store->cluster == NULL)
        return true;
    struct db_rows rows = { 0 };
    struct db *db = cluster_db(store->cluster, err);
    bool ok = db != NULL && nodes_select(db, &rows, err);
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
