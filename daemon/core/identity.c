#include "daemon/core/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool choose_user(const struct config_server *server, struct identity *identity,
                        struct error *err)
{
    *identity = (struct identity){ .uid = geteuid(), .gid = getegid() };
    if (identity->uid != 0)
        return true;

    const struct passwd *account = NULL;
    struct stat state;
    if (server->user[0] != '\0') {
        account = getpwnam(server->user);
        if (account == NULL)
            return error_set(err, ERROR_INVALID, "server.user: there is no user %s", server->user);
    } else if (stat(server->state, &state) == 0 && state.st_uid != 0) {
        *identity = (struct identity){ .uid = state.st_uid, .gid = state.st_gid };
        account = getpwuid(state.st_uid);
    }
    if (account != NULL) {
        *identity = (struct identity){ .uid = account->pw_uid, .gid = account->pw_gid };
        snprintf(identity->name, sizeof identity->name, "%s", account->pw_name);
        snprintf(identity->home, sizeof identity->home, "%s", account->pw_dir);
    }
    return true;
}

bool identity_choose(const struct config *config, struct identity *identity, struct error *err)
{
    if (!choose_user(&config->server, identity, err))
        return false;
    identity->socket_gid = identity->gid;
    const char *name = config->server.socket_group;
    if (name[0] == '\0')
        return true;
    const struct group *group = getgrnam(name);
    if (group == NULL)
        return error_set(err, ERROR_INVALID, "server.socket_group: there is no group %s", name);
    identity->socket_gid = group->gr_gid;
    return true;
}

static bool make_folder(const struct identity *identity, const char *path, mode_t mode,
                        struct error *err)
{
    if (mkdir(path, mode) != 0)
        return errno == EEXIST || error_set(err, ERROR_UNAVAILABLE, "cannot make the folder %s: %s",
                                            path, strerror(errno));
    /* By descriptor, since others may be able to swap the name for a link. */
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool ok = fd >= 0 && fchmod(fd, mode) == 0 && fchown(fd, identity->uid, identity->gid) == 0;
    if (!ok)
        error_set(err, ERROR_UNAVAILABLE, "cannot set up the folder %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool identity_make_folders(const struct identity *identity, const struct config *config,
                           struct error *err)
{
    char socket_path[CONFIG_TEXT_SIZE];
    memcpy(socket_path, config->hook.socket, sizeof socket_path);
    return make_folder(identity, config->server.state, 0700, err) &&
           (socket_path[0] == '\0' || make_folder(identity, dirname(socket_path), 0755, err)) &&
           (config->hook.spool[0] == '\0' || make_folder(identity, config->hook.spool, 0700, err));
}

bool identity_assume(const struct identity *identity, struct error *err)
{
    if (identity->uid == geteuid())
        return true;
    int groups =
        identity->name[0] != '\0' ? initgroups(identity->name, identity->gid) : setgroups(0, NULL);
    if (groups != 0 || setresgid(identity->gid, identity->gid, identity->gid) != 0 ||
        setresuid(identity->uid, identity->uid, identity->uid) != 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return error_set(err, ERROR_DENIED, "cannot become uid %u: %s", (unsigned)identity->uid,
                         strerror(errno));
    /* libpq looks for certificates there, and gives up on TLS if it may not. */
    return (identity->home[0] != '\0' ? setenv("HOME", identity->home, true) : unsetenv("HOME")) ==
               0 ||
           error_no_memory(err);
}
