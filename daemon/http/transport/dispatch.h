/* Takes a request through its stages, and runs its handler in the route's lane. */
#ifndef DAEMON_HTTP_TRANSPORT_DISPATCH_H
#define DAEMON_HTTP_TRANSPORT_DISPATCH_H
#include "daemon/http/transport/exchange.h"

/* NULL without memory. */
struct exchange *dispatch_begin(struct client *client, const char *target);

/* Follows libmicrohttpd's access handler: first the head, then each piece of the body, of which it
 * leaves *size bytes for later, and then calls with none. False closes the connection. */
bool dispatch_advance(struct exchange *exchange, const char *method, const char *data,
                      size_t *size);

void dispatch_end(struct exchange *exchange, bool completed);
#endif
