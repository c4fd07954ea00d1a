#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const char *action, const char *path, struct error *err)
{
    return error_set(err, errno == EEXIST ? ERROR_CONFLICT : ERROR_UNAVAILABLE, "cannot %s %s: %s",
                     action, path, strerror(errno));
}

bool files_join(char *path, const char *start, const char *end, struct error *err)
{
    if (snprintf(path, PATH_MAX, "%s%s", start, end) >= PATH_MAX)
        return error_set(err, ERROR_INVALID, "the path is too long: %s", start);
    return true;
}

int64_t files_size(const char *path, const char *suffix)
{
    char whole[PATH_MAX];
    struct error ignored;
    struct stat status;
    return files_join(whole, path, suffix, &ignored) && stat(whole, &status) == 0 ? status.st_size
                                                                                  : -1;
}

bool files_sync_name(const char *path, struct error *err)
{
    char copy[PATH_MAX];
    if (!files_join(copy, path, "", err))
        return false;
    int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0) || fail("sync the folder of", path, err);
    if (fd >= 0)
        close(fd);
    return ok;
}

int files_lock_folder(const char *folder, struct error *err)
{
    bool made = mkdir(folder, S_IRWXU) == 0;
    if (made ? !files_sync_name(folder, err)
             : errno != EEXIST && !fail("make the state folder", folder, err))
        return -1;
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || faccessat(fd, ".", W_OK, AT_EACCESS) != 0)
        fail("write to the state folder", folder, err);
    else if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    else if (errno == EWOULDBLOCK)
        error_format(err, ERROR_CONFLICT, "the state folder %s is in use by a running chaffd",
                     folder);
    else
        fail("lock the state folder", folder, err);
    if (fd >= 0)
        close(fd);
    return -1;
}

bool files_create(const char *path, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return (errno == EEXIST && faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) == 0) ||
               fail("write to", path, err);
    close(fd);
    return true;
}

bool files_copy_temp(struct db *file, const char *path, char *temp, struct error *err)
{
    if (!files_join(temp, path, PART_MARK "XXXXXX", err))
        return false;
    int fd = mkostemp(temp, O_CLOEXEC);
    if (fd < 0)
        return fail("create", path, err);
    close(fd);
    struct error cause;
    /* The copy takes this setting over, so that its free pages are zeroes too. */
    if (db_script(file, "PRAGMA secure_delete = ON", &cause) &&
        db_run(file, "VACUUM INTO ?1", DB_ARGS(db_text(temp)), &cause))
        return true;
    unlink(temp);
    return error_set(err, cause.kind, "cannot copy to %s: %s", path, cause.text);
}

bool files_publish(const char *temp, const char *path, struct error *err)
{
    int fd = open(temp, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && fsync(fd) == 0 && rename(temp, path) == 0) || fail("write", path, err);
    if (fd >= 0)
        close(fd);
    unlink(temp);
    return ok && files_sync_name(path, err);
}
