/* Takes in a request's body, as its route's payload says. Failures go to exchange_fail(). */
#ifndef DAEMON_HTTP_TRANSPORT_UPLOAD_H
#define DAEMON_HTTP_TRANSPORT_UPLOAD_H
#include "daemon/core/intake.h"
#include "daemon/http/transport/exchange.h"

#define UPLOAD_MAX_DECODERS 32 /* compressed bodies at a time, since each holds a window */

/* A message goes to an intake with these calls, whose context is the exchange. */
bool upload_begin(struct exchange *exchange, const struct intake_calls *calls);

/* Takes what it can off *bytes. If some are left, the client is to be suspended, and is resumed
 * when there is room. */
bool upload_add(struct exchange *exchange, struct span *bytes);

/* These two are callbacks, whose context is the exchange. The first is the intake's resume(). */
void upload_resume(void *context);

/* On any thread: gives request->bulk the bytes that wait for it, if the route takes bulk. */
void upload_flush(void *context);

/* After the last byte. */
bool upload_finish(struct exchange *exchange);

void upload_free(struct exchange *exchange);
#endif
