#include "daemon/dovecot/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "daemon/dovecot/format.h"

/* chaffd lets anyone write to the folder and deletes what is in it, so it takes only one that is
 * empty or is a spool already. */
static bool claim(int folder, const char *path, bool unused, struct error *err)
{
    struct stat status;
    if (faccessat(folder, ".", W_OK, 0) != 0 && errno == EROFS)
        return error_set(err, ERROR_INVALID,
                         "hook.spool: %s is read-only; under systemd, add ReadWritePaths=-%s "
                         "with `systemctl edit chaffd`",
                         path, path);
    if (unused &&
        (fchown(folder, (uid_t)-1, getegid()) != 0 || fchmod(folder, SPOOL_FOLDER_MODE) != 0))
        return error_set(err, ERROR_UNAVAILABLE, "hook.spool: set up %s: %s", path,
                         strerror(errno));
    if (fstat(folder, &status) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "hook.spool: %s: %s", path, strerror(errno));
    if (status.st_uid != geteuid() || status.st_gid != getegid() ||
        (status.st_mode & ~S_IFMT) != SPOOL_FOLDER_MODE)
        return error_set(err, ERROR_INVALID,
                         "hook.spool: %s has the wrong owner or mode; if it is meant for chaffd "
                         "alone, run: install -d -o %u -g %u -m %o %s",
                         path, geteuid(), getegid(), SPOOL_FOLDER_MODE, path);
    return true;
}

static bool note_entry(void *context, const struct spool_entry *entry)
{
    (void)entry;
    *(bool *)context = false;
    return false;
}

static bool is_unused(int folder)
{
    struct stat status;
    struct error ignored;
    bool empty = true;
    return fstat(folder, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & ~S_IFMT) != SPOOL_FOLDER_MODE &&
           spool_folder_walk(folder, note_entry, &empty, &ignored) && empty;
}

int spool_folder_open(const char *path, struct error *err)
{
    int folder = -1;
    if (mkdir(path, S_IRWXU) == 0 || errno == EEXIST)
        folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) {
        error_format(err, ERROR_UNAVAILABLE, "hook.spool: %s: %s", path, strerror(errno));
        return -1;
    }
    if (!claim(folder, path, is_unused(folder), err)) {
        close(folder);
        return -1;
    }
    return folder;
}

static bool is_report(const struct spool_entry *entry)
{
    return S_ISREG(entry->status.st_mode) && strlen(entry->name) < SPOOL_NAME_SIZE &&
           strncmp(entry->name, SPOOL_REPORT_PREFIX, strlen(SPOOL_REPORT_PREFIX)) == 0;
}

bool spool_folder_walk(int folder, spool_entry_fn *each, void *context, struct error *err)
{
    /* Opened afresh, so that each thread has a position of its own. */
    int own = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = own < 0 ? NULL : fdopendir(own);
    if (listing == NULL) {
        error_format(err, ERROR_UNAVAILABLE, "list the spool: %s", strerror(errno));
        if (own >= 0)
            close(own);
        return false;
    }
    for (const struct dirent *found; (found = readdir(listing)) != NULL;) {
        struct spool_entry entry = { .name = found->d_name };
        if (strcmp(entry.name, ".") == 0 || strcmp(entry.name, "..") == 0 ||
            fstatat(folder, entry.name, &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        entry.is_report = is_report(&entry);
        if (!each(context, &entry))
            break;
    }
    closedir(listing);
    return true;
}

bool spool_folder_remove(int folder, const char *name, struct error *err)
{
    return unlinkat(folder, name, 0) == 0 || errno == ENOENT ||
           error_set(err, ERROR_UNAVAILABLE, "remove %s from the spool: %s", name, strerror(errno));
}

bool spool_folder_sync(int folder, struct error *err)
{
    return fsync(folder) == 0 ||
           error_set(err, ERROR_UNAVAILABLE, "sync the spool: %s", strerror(errno));
}
