/* Takes in a request's body, as its route's payload says. Failures go to exchange_fail(). */
#ifndef DAEMON_HTTP_TRANSPORT_UPLOAD_H
#define DAEMON_HTTP_TRANSPORT_UPLOAD_H
#include "daemon/http/transport/exchange.h"

#define UPLOAD_MAX_JSON (16 << 10)
#define UPLOAD_MAX_DISCARDED (64 << 20) /* of a body that is refused or has no use */
#define UPLOAD_MAX_DECODERS 32          /* compressed bodies at a time, since each holds a window */

/* A message goes to a submission with this task and done(), whose context is the exchange. */
bool upload_begin(struct exchange *exchange, submission_task_fn *task, submission_done_fn *done);

/* Takes what it can off *bytes. If some are left, the client is to be suspended, and is resumed
 * when there is room. */
bool upload_add(struct exchange *exchange, struct span *bytes);

/* On any thread: gives the exchange's request->bulk, if any, the bytes that wait for it. */
void upload_flush(void *context);

/* After the last byte. */
bool upload_finish(struct exchange *exchange);

void upload_free(struct exchange *exchange);
#endif
