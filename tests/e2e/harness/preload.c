/* Preloaded into a daemon under test, to change what the system does for that process alone.
 * faults.py sets the variables; each names a file or folder.
 *
 *   FAULT_CLOCK   holds the seconds that are added to the time of day
 *   FAULT_HOLD    while it exists, a thread that lowers its priority, as the rebuilder does, waits
 *   FAULT_COPY    while it exists, syncing the copy of an upgraded database waits
 *   FAULT_SYNCED  gets what a power cut would leave: each file and folder as it was last synced */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

time_t time(time_t *result)
{
    struct timespec now;
    char offset[32] = "";
    const char *path = getenv("FAULT_CLOCK");
    int file = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file >= 0 && (read(file, offset, sizeof offset - 1) < 0 || close(file) != 0))
        abort();
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_sec += strtol(offset, NULL, 10);
    if (result != NULL)
        *result = now.tv_sec;
    return now.tv_sec;
}

static void wait_while_held(const char *variable)
{
    const char *path = getenv(variable);
    while (path != NULL && access(path, F_OK) == 0)
        usleep(5000);
}

int setpriority(__priority_which_t which, id_t who, int priority)
{
    wait_while_held("FAULT_HOLD");
    return (int)syscall(SYS_setpriority, which, who, priority);
}

/* A line of "inode name" for each entry. */
static void copy_folder(const char *path, int to)
{
    DIR *folder = opendir(path);
    if (folder == NULL)
        abort();
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
        dprintf(to, "%llu %s\n", (unsigned long long)entry->d_ino, entry->d_name);
    closedir(folder);
}

/* The copy is named by the inode. Nothing is closed but the copy, since closing a file would drop
 * SQLite's locks on it. */
static int keep_synced(int file, long call)
{
    const char *folder = getenv("FAULT_SYNCED");
    char path[PATH_MAX], part[PATH_MAX];
    struct stat status;
    if (folder == NULL || fstat(file, &status) != 0)
        return (int)syscall(call, file);
    snprintf(part, sizeof part, "%s/part-XXXXXX", folder);
    int copy = mkostemp(part, O_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (S_ISDIR(status.st_mode))
        copy_folder(path, copy);
    for (off_t offset = 0; S_ISREG(status.st_mode) && sendfile(copy, file, &offset, INT_MAX) > 0;)
        continue;
    snprintf(path, sizeof path, "%s/%llu", folder, (unsigned long long)status.st_ino);
    if (close(copy) != 0 || rename(part, path) != 0)
        abort();
    return 0;
}

int fsync(int file)
{
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".part-upgrade") != NULL)
        wait_while_held("FAULT_COPY");
    return keep_synced(file, SYS_fsync);
}

int fdatasync(int file)
{
    return keep_synced(file, SYS_fdatasync);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
