#include "tools/hook/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define DRAFT_PREFIX "draft-"
#define READ_SIZE (64 * 1024)
#define SEND_MILLISECONDS 1000 /* after which no further report is begun while mail waits */

bool read_all(int fd, struct buf *out, size_t limit)
{
    while (out->len <= limit) {
        char *room = buf_reserve(out, READ_SIZE);
        ssize_t got = room == NULL ? -1 : read(fd, room, READ_SIZE);
        if (got <= 0)
            return got == 0;
        out->len += (size_t)got;
    }
    return true;
}

static bool fits(int length)
{
    errno = ENAMETOOLONG;
    return length > 0 && length < PATH_MAX;
}

static bool fill(FILE *file, const char *label, const char *user, struct span message)
{
    return fchmod(fileno(file), SPOOL_FILE_MODE) == 0 &&
           fprintf(file, SPOOL_MAGIC " %s %zu %s\n", label, message.len, user) > 0 &&
           fwrite(message.data, 1, message.len, file) == message.len && fflush(file) == 0;
}

/* On success `path` is the report's. */
static bool publish(const char *spool, char path[PATH_MAX])
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    char report[PATH_MAX];
    if (!fits(snprintf(report, sizeof report, "%s/" SPOOL_REPORT_PREFIX "%011lld%09ld%s", spool,
                       (long long)now.tv_sec, now.tv_nsec, strrchr(path, '-'))) ||
        rename(path, report) != 0)
        return false;
    memcpy(path, report, strlen(report) + 1);
    return true;
}

bool spool_add(const char *spool, const struct report_kind *kind, const char *user,
               struct span message)
{
    char path[PATH_MAX];
    int fd =
        fits(snprintf(path, sizeof path, "%s/" DRAFT_PREFIX "XXXXXX", spool)) ? mkstemp(path) : -1;
    if (fd < 0)
        return false;
    FILE *file = fdopen(fd, "w");
    /* chaffd's folder cannot be opened, so it cannot be synced. As Postfix does, we rely on the
     * file system to write a file's new name when the file is synced. */
    bool ok = file != NULL && fill(file, kind->name, user, message) && publish(spool, path) &&
              fsync(fd) == 0;
    int failure = errno;
    if (!ok)
        unlink(path);
    if (file != NULL)
        fclose(file);
    else
        close(fd);
    errno = failure;
    return ok;
}

bool spool_is_private(const char *spool)
{
    struct stat status;
    if (stat(spool, &status) != 0 || access(spool, R_OK | W_OK | X_OK) != 0)
        return complain(false, "with --url, the spool must be a folder of the mail user: %s: %s",
                        spool, strerror(errno));
    return !(status.st_mode & S_IWOTH) ||
           complain(false, "with --url, the spool must be closed to other users, but %s is not",
                    spool);
}

/* False if it must be tried again. */
static bool send_bytes(const struct server *server, const char *name, struct span bytes)
{
    struct spool_head head;
    if (!spool_head_parse(bytes, &head) || head.start + head.length != (int64_t)bytes.len)
        return complain(true, "%s in the spool is damaged, and is removed", name);
    span_take(&bytes, (size_t)head.start);
    struct answer answer = post(server, head.kind, head.user, bytes);
    json_decref(answer.body);
    if (answer.status != STATUS_OK)
        explain(server, &answer);
    return !is_temporary(server, &answer);
}

static bool send_file(int folder, const char *name, const struct server *server)
{
    struct buf bytes = { 0 };
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    bool ok = (fd >= 0 && read_all(fd, &bytes, SPOOL_HEAD_SIZE + SPOOL_MAX_MESSAGE)) ||
              complain(false, "cannot read %s in the spool: %s", name, strerror(errno));
    ok = ok && send_bytes(server, name, buf_span(&bytes)) &&
         (unlinkat(folder, name, 0) == 0 ||
          complain(false, "cannot remove %s from the spool: %s", name, strerror(errno)));
    if (fd >= 0)
        close(fd);
    buf_free(&bytes);
    return ok;
}

static int is_ours(const struct dirent *entry)
{
    struct span name = span_of(entry->d_name);
    return (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) &&
           (span_starts_fold(name, SPOOL_REPORT_PREFIX) || span_starts_fold(name, DRAFT_PREFIX));
}

static void remove_if_stale(int folder, const char *name)
{
    struct stat status;
    if (fstatat(folder, name, &status, 0) == 0 &&
        status.st_mtime < time(NULL) - SPOOL_STALE_SECONDS)
        unlinkat(folder, name, 0);
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Without the lock, it only finds out whether a report waits. */
static enum spool_state send_listed(const char *spool, int folder, bool locked,
                                    const struct server *server)
{
    int64_t deadline = server->patient ? INT64_MAX : milliseconds() + SEND_MILLISECONDS;
    struct dirent **entries;
    int count = scandir(spool, &entries, is_ours, alphasort);
    if (count < 0)
        return complain(SPOOL_STALLED, "cannot list %s: %s", spool, strerror(errno));
    enum spool_state state = SPOOL_EMPTY;
    for (int i = 0; i < count && state == SPOOL_EMPTY; i++) {
        const char *name = entries[i]->d_name;
        if (span_starts_fold(span_of(name), DRAFT_PREFIX))
            remove_if_stale(folder, name);
        else if (!locked || milliseconds() > deadline)
            state = SPOOL_WAITING;
        else if (!send_file(folder, name, server))
            state = SPOOL_STALLED;
    }
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    /* A report that came back after a crash would replace the user's newer ones. */
    if (locked && count > 0)
        fsync(folder);
    return state;
}

enum spool_state spool_send(const char *spool, const struct server *server)
{
    int folder = open(spool, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return complain(SPOOL_STALLED, "cannot open %s: %s", spool, strerror(errno));
    bool locked = flock(folder, server->patient ? LOCK_EX : LOCK_EX | LOCK_NB) == 0;
    enum spool_state state = send_listed(spool, folder, locked, server);
    close(folder);
    return state;
}
