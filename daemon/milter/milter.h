/* The milter protocol, for Postfix and Sendmail. */
#ifndef DAEMON_MILTER_MILTER_H
#define DAEMON_MILTER_MILTER_H
#include "daemon/core/connection.h"

extern const struct protocol milter_protocol;
#endif
