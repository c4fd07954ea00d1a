/* Sends a reply, and counts and logs how the request ended. */
#ifndef DAEMON_HTTP_TRANSPORT_RESPONSE_H
#define DAEMON_HTTP_TRANSPORT_RESPONSE_H
#include "daemon/http/transport/exchange.h"

/* Queues the reply or the failure. */
bool response_send(struct exchange *exchange);

/* Logs a failure, unless there are many. The status is 0 if there was nobody left to tell. */
void response_log(const struct exchange *exchange, unsigned status, const char *error);
#endif
