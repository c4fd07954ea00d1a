/* What a request's head decides: its route, who sent it, and whether they may. */
#ifndef DAEMON_HTTP_TRANSPORT_ADMISSION_H
#define DAEMON_HTTP_TRANSPORT_ADMISSION_H
#include "daemon/http/transport/exchange.h"

/* Fills in the route, the caller and the parameters. Failures go to exchange_fail(). */
bool admission_check(struct exchange *exchange, const char *method);
#endif
