#include "store/snapshot.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "store/files.h"
#include "store/handle.h"
#include "store/sql/facts.h"

#define MARK ".snapshot-" /* between the database's name and the id */
#define BLOCK_BYTES (64 << 10)

static bool fail(const char *action, const char *path, struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool path_of(const struct store *store, const struct snapshot *snapshot, char *path,
                    struct error *err)
{
    char suffix[sizeof MARK + 16];
    snprintf(suffix, sizeof suffix, MARK "%016" PRIx64, (uint64_t)snapshot->id);
    return files_join(path, store->path, suffix, err);
}

bool snapshot_list(struct store *store, struct snapshots *list, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(store->local, "SELECT * FROM snapshot ORDER BY position DESC LIMIT ?1",
                        DB_ARGS(db_int(MAX_SNAPSHOTS)), &rows, err);
    for (list->count = 0; ok && list->count < rows.count; list->count++) {
        const struct db_value *row = db_row(&rows, list->count);
        list->items[list->count] = (struct snapshot){ row[0].number, row[1].number, row[2].number,
                                                      row[3].number, row[4].number, row[5].number };
    }
    db_rows_free(&rows);
    return ok;
}

bool snapshot_set_list(struct store *store, const struct snapshots *list, struct error *err)
{
    struct db *db = store->local;
    bool ok = db_begin(db, DB_DURABLE, err) && db_run(db, "DELETE FROM snapshot", DB_NO_ARGS, err);
    for (const struct snapshot *each = list->items; ok && each < list->items + list->count; each++)
        ok =
            db_run(db, "INSERT INTO snapshot VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                   DB_ARGS(db_int(each->id), db_int(each->checksum), db_int(each->position),
                           db_int(each->steps), db_int(each->rebuilt_at), db_int(each->revised_at)),
                   err);
    return db_end(db, ok, err);
}

bool snapshot_write(const struct store *store, struct snapshot *snapshot, snapshot_fn *write,
                    void *context, struct error *err)
{
    char path[PATH_MAX], buffer[BLOCK_BYTES];
    snapshot->id = fact_random();
    if (!path_of(store, snapshot, path, err) || !files_create(path, err))
        return false;
    FILE *stream = fopen(path, "we");
    bool ok = stream != NULL && setvbuf(stream, buffer, _IOFBF, sizeof buffer) == 0 &&
              write(context, stream);
    if ((stream != NULL && fclose(stream) != 0) || !ok) {
        ok = fail("write", path, err);
        unlink(path);
    }
    return ok;
}

/* Each block's hash seeds that of the next. */
static bool read_checksum(FILE *stream, int64_t *checksum)
{
    char block[BLOCK_BYTES];
    *checksum = 0;
    for (size_t size; (size = fread(block, 1, sizeof block, stream)) > 0;)
        *checksum = (int64_t)XXH3_64bits_withSeed(block, size, (uint64_t)*checksum);
    return !ferror(stream) && fseek(stream, 0, SEEK_SET) == 0;
}

bool snapshot_seal(const struct store *store, struct snapshot *snapshot, struct error *err)
{
    char path[PATH_MAX];
    if (!path_of(store, snapshot, path, err))
        return false;
    FILE *stream = fopen(path, "re");
    bool ok = ((stream != NULL && read_checksum(stream, &snapshot->checksum) &&
                (store->scratch || fsync(fileno(stream)) == 0)) ||
               fail("write", path, err)) &&
              (store->scratch || files_sync_name(path, err));
    if (stream != NULL)
        fclose(stream);
    if (!ok)
        unlink(path);
    return ok;
}

bool snapshot_load(const struct store *store, const struct snapshot *snapshot, snapshot_fn *read,
                   void *context, struct error *err)
{
    char path[PATH_MAX], buffer[BLOCK_BYTES];
    int64_t checksum;
    if (!path_of(store, snapshot, path, err))
        return false;
    FILE *stream = fopen(path, "re");
    if (stream == NULL)
        return errno == ENOENT ? error_set(err, ERROR_MISSING, "there is no %s", path)
                               : fail("read", path, err);
    setvbuf(stream, buffer, _IOFBF, sizeof buffer);
    bool ok =
        (read_checksum(stream, &checksum) || fail("read", path, err)) &&
        (checksum == snapshot->checksum || error_set(err, ERROR_DAMAGED, "%s is damaged", path)) &&
        (read(context, stream) ||
         error_set(err, ERROR_DAMAGED, "%s is from another version of chaffd", path));
    fclose(stream);
    return ok;
}

static bool is_stray(const char *name, const struct snapshots *kept)
{
    const char *prefix = &(DATABASE_NAME MARK)[1];
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    uint64_t id = strtoull(name + strlen(prefix), NULL, 16);
    for (size_t i = 0; i < kept->count; i++)
        if ((uint64_t)kept->items[i].id == id)
            return false;
    return true;
}

bool snapshot_sweep(const struct store *store, const struct snapshots *kept, struct error *err)
{
    char copy[PATH_MAX];
    memcpy(copy, store->path, sizeof copy);
    DIR *folder = opendir(dirname(copy));
    if (folder == NULL)
        return fail("read the folder of", store->path, err);
    bool ok = true;
    for (const struct dirent *file; (file = readdir(folder)) != NULL;)
        if (is_stray(file->d_name, kept) && unlinkat(dirfd(folder), file->d_name, 0) != 0)
            ok = fail("delete", file->d_name, err);
    /* An erasure relies on their staying deleted. */
    if (ok && !store->scratch && fsync(dirfd(folder)) != 0)
        ok = fail("sync the folder of", store->path, err);
    closedir(folder);
    return ok;
}
