/* The milter front end, for Postfix and Sendmail. */
#ifndef DAEMON_MILTER_MILTER_H
#define DAEMON_MILTER_MILTER_H
#include "daemon/core/listeners.h"

/* Takes over the connection, and closes it in any case. */
void milter_accept(struct server *server, const struct accepted *accepted);
#endif
