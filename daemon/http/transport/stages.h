/* The stages that dispatch.c takes a request through. Failures go to exchange_fail(). */
#ifndef DAEMON_HTTP_TRANSPORT_STAGES_H
#define DAEMON_HTTP_TRANSPORT_STAGES_H
#include "daemon/http/transport/exchange.h"

#define UPLOAD_MAX_JSON (16 << 10)
#define UPLOAD_MAX_DISCARDED (64 << 20) /* of a body that is refused or has no use */
#define UPLOAD_MAX_DECODERS 32          /* compressed bodies at a time, since each holds a window */

/* For each holder of a user's token. */
#define USER_MAX_REQUESTS 16 /* under way at once */
#define USER_MAX_DECODERS 8  /* and users leave as many to the site */
#define USER_SCORE_BURST                                                                           \
    2000                      /* requests with ROUTE_SCORES; enough for a backlog of fetched mail  \
                               */
#define USER_SCORE_INTERVAL 1 /* seconds for each further one */

/* admission.c: from the head, fills in the route, the caller and the parameters. */
bool admission_check(struct exchange *exchange, const char *method);

/* allowance.c: sets the owner, and counts the request against a user's limits until it is
 * released. Releasing what was refused does nothing. */
bool allowance_claim(struct exchange *exchange);
void allowance_release(struct exchange *exchange);

/* The same for its decoder, which is released only if it was granted. */
bool allowance_claim_decoder(struct exchange *exchange);
void allowance_release_decoder(struct exchange *exchange);

/* upload.c takes in the body, as the route's payload says. A message goes to a submission with this
 * task and done(), whose context is the exchange. */
bool upload_begin(struct exchange *exchange, submission_task_fn *task, submission_done_fn *done);

/* Takes what it can off *bytes. If some are left, the client is to be suspended, and is resumed
 * when there is room. */
bool upload_add(struct exchange *exchange, struct span *bytes);

/* On any thread: gives the exchange's request->bulk, if any, the bytes that wait for it. */
void upload_flush(void *context);

/* After the last byte. */
bool upload_finish(struct exchange *exchange);

void upload_free(struct exchange *exchange);

/* response.c: queues the reply or the failure, and counts it. */
bool response_send(struct exchange *exchange);

/* Logs a failure, unless there are many. The status is 0 if there was nobody left to tell. */
void response_log(const struct exchange *exchange, unsigned status, const char *error);
#endif
