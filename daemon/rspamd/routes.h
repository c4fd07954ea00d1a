/* The part of Rspamd's HTTP protocol that rspamc and opensmtpd-filter-rspamd speak. */
#ifndef DAEMON_RSPAMD_ROUTES_H
#define DAEMON_RSPAMD_ROUTES_H
#include "daemon/http/route.h"

extern const struct route_table rspamd_routes;
#endif
