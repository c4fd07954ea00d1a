/* A backup is an ordinary SQLite file that needs no log. */
#include "store/transfer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/cluster/postgres.h"
#include "store/files.h"
#include "store/handle.h"
#include "store/schema.h"
#include "store/sql/facts.h"
#include "store/sqlite.h"

static bool store_count(struct db *db, const char *path, struct transfer_summary *summary,
                        struct error *err)
{
    summary->bytes = files_size(path, "");
    return db_number(db, "SELECT count(*) FROM ledger", DB_NO_ARGS, &summary->entries, err) &&
           db_number(db, "SELECT count(*) FROM history", DB_NO_ARGS, &summary->scans, err);
}

static struct db *open_verified(const char *path, struct transfer_summary *summary,
                                struct error *err)
{
    if (access(path, R_OK) != 0) {
        error_format(err, errno == ENOENT ? ERROR_MISSING : ERROR_UNAVAILABLE, "cannot read %s: %s",
                     path, strerror(errno));
        return NULL;
    }
    struct db *db = sqlite_open(path, false, err);
    int64_t version;
    if (db != NULL && schema_identify(db, path, &schema_local, &version, err) &&
        (version > 0 || error_set(err, ERROR_DAMAGED, "%s is empty", path)) &&
        schema_check(db, path, true, err) && store_count(db, path, summary, err))
        return db;
    db_close(db);
    return NULL;
}

bool store_verify(const char *path, struct transfer_summary *summary, struct error *err)
{
    struct db *db = open_verified(path, summary, err);
    db_close(db);
    return db != NULL;
}

bool store_backup(struct store *reader, const char *path, struct transfer_summary *summary,
                  struct error *err)
{
    if (files_size(path, "") >= 0)
        return error_set(err, ERROR_CONFLICT, "%s already exists", path);
    char temp[PATH_MAX];
    if (!files_copy_temp(reader->local, path, temp, err))
        return false;
    bool ok = store_verify(temp, summary, err) &&
              (link(temp, path) == 0 ||
               error_set(err, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno)));
    unlink(temp);
    return ok;
}

/* The restored folder is a new node, which may stand alone or join the ledger that it came from. */
static bool reset_identity(struct db *db, struct error *err)
{
    return fact_set(db, FACT_IDENTITY, 0, err) && fact_set(db, FACT_NODE_NUMBER, 0, err) &&
           fact_set(db, FACT_FOLLOWS, 0, err);
}

static bool prepare_copy(const char *temp, const char *path, restore_review_fn *review,
                         void *context, struct error *err)
{
    struct store restored = { .local = sqlite_open(temp, true, err), .lock = -1 },
                 replaced = { .local = sqlite_open(path, false, &(struct error){ 0 }), .lock = -1 };
    struct db *db = restored.local;
    bool ok = db != NULL && db_begin(db, DB_DURABLE, err) &&
              db_end(db,
                     reset_identity(db, err) &&
                         (review == NULL || review(context, &restored,
                                                   replaced.local != NULL ? &replaced : NULL, err)),
                     err);
    db_close(replaced.local);
    db_close(db);
    return ok;
}

/* When root restores, the daemon's user must still be able to open the file. */
static bool give_to_owner(const char *temp, int folder, struct error *err)
{
    struct stat status;
    if (geteuid() != 0 ||
        (fstat(folder, &status) == 0 && lchown(temp, status.st_uid, status.st_gid) == 0))
        return true;
    return error_set(err, ERROR_UNAVAILABLE, "cannot change the owner of %s: %s", temp,
                     strerror(errno));
}

/* The log moves with its database, under the name by which SQLite looks for it. The copy's age
 * counts from now. A log without a database gets an empty one, with which it is deleted in time. */
static bool set_aside(const char *path, struct error *err)
{
    static const char *const suffixes[] = { "", "-wal", "-shm" };
    char mark[64], kept[PATH_MAX], from[PATH_MAX], to[PATH_MAX];
    long long stamp = time(NULL);
    do {
        snprintf(mark, sizeof mark, RESTORE_MARK "%lld", stamp++);
    } while (files_size(path, mark) >= 0);
    if (!files_join(kept, path, mark, err) ||
        (files_size(path, "") < 0 && files_size(path, "-wal") >= 0 && !files_create(path, err)))
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!files_join(from, path, suffixes[i], err) || !files_join(to, kept, suffixes[i], err))
            return false;
        if (rename(from, to) != 0 && errno != ENOENT)
            return error_set(err, ERROR_UNAVAILABLE, "cannot set %s aside: %s", from,
                             strerror(errno));
    }
    utimensat(AT_FDCWD, kept, NULL, AT_SYMLINK_NOFOLLOW);
    return true;
}

static bool install(struct db *backup, const char *folder, int lock, restore_review_fn *review,
                    void *context, struct error *err)
{
    char path[PATH_MAX], temp[PATH_MAX];
    if (!files_join(path, folder, DATABASE_NAME, err) || !files_copy_temp(backup, path, temp, err))
        return false;
    if (prepare_copy(temp, path, review, context, err) && give_to_owner(temp, lock, err) &&
        set_aside(path, err))
        return files_publish(temp, path, err);
    unlink(temp);
    return false;
}

bool store_restore(const char *path, const char *folder, restore_review_fn *review, void *context,
                   struct transfer_summary *summary, struct error *err)
{
    struct db *backup = open_verified(path, summary, err);
    int lock = backup != NULL ? files_lock_folder(folder, err) : -1;
    bool ok = lock >= 0 && install(backup, folder, lock, review, context, err);
    db_close(backup);
    if (lock >= 0)
        close(lock);
    return ok;
}

static bool migrate(const char *folder, const char *postgres,
                    bool (*move)(struct cluster *cluster, struct error *err),
                    struct transfer_summary *summary, struct error *err)
{
    struct store *store = store_open_local(folder, false, err);
    bool ok = store != NULL && store_attach(store, postgres, err) &&
              postgres_connect(store->cluster->db, POSTGRES_WAIT_FOR_ALL, err) &&
              move(store->cluster, err) && store_count(store->local, store->path, summary, err);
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
    return migrate(folder, postgres, migrate_to_postgres, summary, err);
}

bool store_migrate_to_sqlite(const char *folder, const char *postgres,
                             struct transfer_summary *summary, struct error *err)
{
    return migrate(folder, postgres, migrate_to_sqlite, summary, err);
}
