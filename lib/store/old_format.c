/* The offsets are those of https://sqlite.org/fileformat2.html, section 1.3. */
#include "store/old_format.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "store/files.h"
#include "store/sqlite.h"

#define LOG_MODE_AT 18 /* two bytes, which are 1 in a file that needs no log */
#define USER_VERSION_AT 60
#define BLOCK_BYTES (64 << 10)
#define SYNC_BYTES (16 << 20) /* so that no commit waits long behind the copy's writes */

struct old_format {
    struct db *reader;
    pthread_t thread;
    int fd;
    int64_t size;
    char kept[PATH_MAX], temp[PATH_MAX];
};

/* Through SQLite's own descriptor, since closing another would drop its locks. */
static bool read_file(struct db *db, void *bytes, int count, int64_t offset, struct error *err)
{
    sqlite3 *handle = sqlite_handle(db);
    sqlite3_file *file;
    int code = sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (code == SQLITE_OK)
        code = file->pMethods->xRead(file, bytes, count, offset);
    return code == SQLITE_OK ||
           error_set(err, ERROR_UNAVAILABLE, "%s: %s", sqlite3_db_filename(handle, "main"),
                     sqlite3_errstr(code));
}

static bool name_copy(struct old_format *copy, const char *path, int64_t version, struct error *err)
{
    char suffix[32];
    snprintf(suffix, sizeof suffix, UPGRADE_MARK "%" PRId64, version);
    copy->size = files_size(path, "");
    return files_join(copy->kept, path, suffix, err) &&
           files_join(copy->temp, copy->kept, PART_MARK "upgrade", err);
}

static bool cannot_copy(const struct old_format *copy, int code, struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "cannot copy to %s: %s", copy->kept, strerror(code));
}

static void discard_copy(const struct old_format *copy)
{
    close(copy->fd);
    unlink(copy->temp);
}

/* The copy of an earlier upgrade goes, so that one which is there is always complete. */
static bool claim_space(struct old_format *copy, struct error *err)
{
    unlink(copy->temp);
    copy->fd = open(copy->temp, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (copy->fd < 0)
        return cannot_copy(copy, errno, err);
    int code = posix_fallocate(copy->fd, 0, copy->size);
    if (code == 0 && unlink(copy->kept) != 0 && errno != ENOENT)
        code = errno;
    if (code != 0)
        discard_copy(copy);
    return code == 0 || cannot_copy(copy, code, err);
}

static bool copy_block(const struct old_format *copy, int64_t at, struct error *err)
{
    char block[BLOCK_BYTES];
    int count = copy->size - at < BLOCK_BYTES ? (int)(copy->size - at) : BLOCK_BYTES;
    if (!read_file(copy->reader, block, count, at, err))
        return false;
    if (at == 0)
        memset(block + LOG_MODE_AT, 1, 2);
    errno = ENOSPC; /* for a short write */
    return (write(copy->fd, block, (size_t)count) == count &&
            ((at + count) % SYNC_BYTES != 0 || fdatasync(copy->fd) == 0)) ||
           cannot_copy(copy, errno, err);
}

static bool fill_copy(const struct old_format *copy, struct error *err)
{
    bool ok = true;
    for (int64_t at = 0; ok && at < copy->size; at += BLOCK_BYTES)
        ok = copy_block(copy, at, err);
    ok = ok && files_publish(copy->temp, copy->kept, err);
    discard_copy(copy);
    return ok;
}

static void *copy_in_background(void *context)
{
    struct old_format *copy = context;
    struct error err;
    if (fill_copy(copy, &err))
        log_event(LOG_LEVEL_INFO, "old_format_kept", "file=%s", copy->kept);
    else
        log_event(LOG_LEVEL_ERROR, "old_format_lost", "error=%s", err.text);
    db_close(copy->reader);
    return NULL;
}

/* A reader that begins while the log is empty holds off every checkpoint. */
static bool hold_file(struct old_format *copy, struct db *writer, const char *path,
                      struct error *err)
{
    bool emptied;
    return sqlite_empty_log(writer, &emptied, err) &&
           (emptied || error_set(err, ERROR_UNAVAILABLE,
                                 "cannot upgrade %s while another program reads it", path)) &&
           (copy->reader = sqlite_open(path, false, err)) != NULL &&
           db_begin(copy->reader, DB_READ, err) &&
           db_script(copy->reader, "SELECT count(*) FROM sqlite_schema", err);
}

struct old_format *old_format_keep(struct db *writer, const char *path, int64_t version,
                                   struct error *err)
{
    struct old_format *copy = or_no_memory(calloc(1, sizeof *copy), err);
    if (copy == NULL)
        return NULL;
    if (hold_file(copy, writer, path, err) && name_copy(copy, path, version, err) &&
        claim_space(copy, err)) {
        if (pthread_create(&copy->thread, NULL, copy_in_background, copy) == 0)
            return copy;
        discard_copy(copy);
        error_format(err, ERROR_UNAVAILABLE, "cannot start a thread");
    }
    db_close(copy->reader);
    free(copy);
    return NULL;
}

void old_format_finish(struct old_format *copy)
{
    if (copy != NULL)
        pthread_join(copy->thread, NULL);
    free(copy);
}

bool old_format_resume(struct db *db, const char *path, int64_t version, struct error *err)
{
    struct old_format copy = { .reader = db };
    uint32_t field;
    if (!read_file(db, &field, sizeof field, USER_VERSION_AT, err))
        return false;
    int64_t in_file = be32toh(field);
    return in_file == 0 || in_file >= version ||
           (name_copy(&copy, path, in_file, err) &&
            (files_size(copy.kept, "") >= 0 || (claim_space(&copy, err) && fill_copy(&copy, err))));
}
