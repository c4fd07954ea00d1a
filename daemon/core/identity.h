/* The system user that chaffd runs as, and the step down from root. */
#ifndef DAEMON_CORE_IDENTITY_H
#define DAEMON_CORE_IDENTITY_H
#include <limits.h>
#include <sys/types.h>

#include "config/config.h"

struct identity {
    uid_t uid;
    gid_t gid;
    gid_t socket_gid;
    char name[256], home[PATH_MAX]; /* empty for a uid without an account */
};

/* Root becomes server.user, or failing that the owner of the state folder. Others stay as they
 * are. */
bool identity_choose(const struct config *config, struct identity *identity, struct error *err);

/* Makes whichever of chaffd's own folders are missing, for that user. */
bool identity_make_folders(const struct identity *identity, const struct config *config,
                           struct error *err);

/* Becomes that user, with their HOME. There is no way back. Call it before any thread starts. */
bool identity_assume(const struct identity *identity, struct error *err);
#endif
