/* The role of a local process, by its uid. The hook's socket and its spool both ask here. */
#ifndef DAEMON_DOVECOT_PEER_H
#define DAEMON_DOVECOT_PEER_H
#include <sys/types.h>

#include "filter/users.h"

/* Root, chaffd's own uid, and the system users in hook.mailstore, are the mail store. Any
 * other uid is the user of its login name, and ERROR_DENIED if it has none. The system's user
 * database may be on the network, so keep this off the event loop. */
bool peer_identify(struct filter *filter, uid_t uid, struct caller *caller, struct error *err);
#endif
