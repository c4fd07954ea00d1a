#include "store/copies.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "store/erasures.h"
#include "store/files.h"
#include "store/handle.h"
#include "store/sqlite.h"

/* What follows the mark and a number, or NULL. */
static const char *after_number(const char *text, const char *mark)
{
    size_t len = strlen(mark);
    size_t digits = strncmp(text, mark, len) == 0 ? strspn(text + len, "0123456789") : 0;
    return digits > 0 ? text + len + digits : NULL;
}

/* Only chaffd's own names count, so that a file such as chaffd.db.v1.mine is left alone. */
static bool is_copy(const char *suffix)
{
    const char *rest = after_number(suffix, UPGRADE_MARK);
    if (rest == NULL)
        rest = after_number(suffix, RESTORE_MARK);
    return (rest != NULL && rest[0] == '\0') ||
           span_starts(span_of(rest != NULL ? rest : suffix), PART_MARK);
}

static bool delete_copy(const char *path, const char *reason, struct error *err)
{
    static const char *const suffixes[] = { "-wal", "-shm", "" };
    char file[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!files_join(file, path, suffixes[i], err))
            return false;
        if (unlink(file) != 0 && errno != ENOENT)
            return error_set(err, ERROR_UNAVAILABLE, "cannot delete %s: %s", file, strerror(errno));
    }
    log_event(LOG_LEVEL_INFO, "copy_deleted", "file=%s reason=%s", path, reason);
    return files_sync_name(path, err);
}

typedef bool copy_fn(void *context, const char *path, struct error *err);

static bool each_copy(const struct store *store, copy_fn *each, void *context, struct error *err)
{
    const char *name = &DATABASE_NAME[1];
    char path[PATH_MAX];
    memcpy(path, store->path, sizeof path);
    DIR *folder = opendir(dirname(path));
    if (folder == NULL)
        return error_set(err, ERROR_UNAVAILABLE, "cannot read the folder of %s: %s", store->path,
                         strerror(errno));
    bool ok = true;
    for (const struct dirent *file; ok && (file = readdir(folder)) != NULL;)
        if (span_starts(span_of(file->d_name), name) && is_copy(file->d_name + strlen(name)))
            ok = files_join(path, store->path, file->d_name + strlen(name), err) &&
                 each(context, path, err);
    closedir(folder);
    return ok;
}

static bool drop_if_old(void *before, const char *path, struct error *err)
{
    struct stat status;
    return stat(path, &status) != 0 || status.st_mtime >= *(const int64_t *)before ||
           delete_copy(path, "age", err);
}

bool copies_expire(const struct store *store, int64_t before, struct error *err)
{
    return each_copy(store, drop_if_old, &before, err);
}

static bool drop_if_unerased(void *store, const char *path, struct error *err)
{
    struct store copy = { .local = sqlite_open(path, false, &(struct error){ 0 }), .lock = -1 };
    bool erased = false;
    bool ok = copy.local == NULL || erasures_are_all_in(store, &copy, &erased, err);
    db_close(copy.local);
    return ok && (erased || delete_copy(path, "erasure", err));
}

bool copies_drop_unerased(struct store *store, struct error *err)
{
    return each_copy(store, drop_if_unerased, store, err);
}
