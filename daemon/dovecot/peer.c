#include "daemon/dovecot/peer.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "filter/query.h"

enum {
    PASSWD_ENTRY_SIZE = 16384
};

/* `login` is NULL for a uid without a name. */
static bool is_mailstore(struct filter *filter, uid_t uid, const char *login)
{
    struct config config;
    filter_config(filter, &config);
    return config_list_has_user(span_of(config.hook.mailstore), uid, login);
}

bool peer_identify(struct filter *filter, uid_t uid, struct caller *caller, struct error *err)
{
    *caller = (struct caller){ .role = ROLE_MAILSTORE };
    if (uid == 0 || uid == geteuid())
        return true;

    char storage[PASSWD_ENTRY_SIZE];
    struct passwd entry, *found = NULL;
    int failure = getpwuid_r(uid, &entry, storage, sizeof storage, &found);
    if (is_mailstore(filter, uid, found != NULL ? found->pw_name : NULL))
        return true;

    caller->role = ROLE_USER;
    if (failure != 0)
        return error_set(err, ERROR_UNAVAILABLE, "look up uid %u: %s", uid, strerror(failure));
    if (found == NULL || found->pw_name[0] == '\0')
        return error_set(err, ERROR_DENIED, "uid %u has no login name and is not in hook.mailstore",
                         uid);
    return filter_resolve(filter, found->pw_name, caller->user, err);
}
