#include "tools/hook/post.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "daemon/dovecot/format.h"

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

bool drop_report(const char *spool, const char *label, const char *user, struct span message)
{
    char path[PATH_MAX];
    int fd = fits(snprintf(path, sizeof path, "%s/draft-XXXXXX", spool)) ? mkstemp(path) : -1;
    if (fd < 0)
        return false;
    FILE *file = fdopen(fd, "w");
    /* The folder cannot be opened, so it cannot be synced. As Postfix does, we rely on the file
     * system to write a file's new name when the file is synced. */
    bool ok =
        file != NULL && fill(file, label, user, message) && publish(spool, path) && fsync(fd) == 0;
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
