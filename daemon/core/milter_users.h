/* Who may use a milter port on loopback. The protocol has no password, and a client can read any
 * user's scores and name any login, so chaffd asks the kernel whose socket the client's is. */
#ifndef DAEMON_CORE_MILTER_USERS_H
#define DAEMON_CORE_MILTER_USERS_H
#include "daemon/core/sockets.h"

/* `list` is server.milter_users. Its names are looked up now, so that no client waits for that.
 * A name without an account is left out. */
struct milter_users *milter_users_open(const char *list, struct error *err);

/* Whether this listening socket's clients can be checked: it is a TCP port on loopback. Logs a
 * warning, and gives false, if the kernel does not tell who owns sockets. */
bool milter_users_can_check(const struct milter_users *users, int listener);

/* Admits root, chaffd's own user and those on the list. Fails with ERROR_MISSING if the client has
 * closed its socket, which then has no owner, and otherwise with ERROR_DENIED. */
bool milter_users_admit(const struct milter_users *users, const struct accepted *accepted,
                        struct error *err);

/* NULL is allowed. */
void milter_users_close(struct milter_users *users);
#endif
