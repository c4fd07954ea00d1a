/* The spamd front end, for spamc and Exim: one request on each connection. */
#ifndef DAEMON_SPAMD_SPAMD_H
#define DAEMON_SPAMD_SPAMD_H
#include "daemon/core/listeners.h"

/* Takes over the connection, and closes it in any case. */
void spamd_accept(struct server *server, const struct accepted *accepted);
#endif
