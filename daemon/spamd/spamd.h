/* The spamd protocol, for spamc and Exim: one request on each connection. */
#ifndef DAEMON_SPAMD_SPAMD_H
#define DAEMON_SPAMD_SPAMD_H
#include "daemon/core/connection.h"

extern const struct protocol spamd_protocol;
#endif
