/* One request from its first line to the last byte of its reply. exchange.c drives it;
 * admission.c, upload.c and response.c each do one stage. */
#ifndef DAEMON_HTTP_TRANSPORT_EXCHANGE_H
#define DAEMON_HTTP_TRANSPORT_EXCHANGE_H
#include "daemon/http/api/routes.h"
#include "daemon/http/transport/endpoint.h"

#define UPLOAD_MAX_JSON (16 << 10)
#define UPLOAD_MAX_DISCARDED (64 << 20) /* of a body that is refused or has no use */

struct exchange {
    struct client *client;
    enum {
        STAGE_HEAD,
        STAGE_BODY,
        STAGE_WORK,  /* a worker has it */
        STAGE_REPLY, /* the reply, or the failure, is ready */
        STAGE_SENT,
    } stage;
    const struct route *route; /* NULL if none matched */
    struct request request;
    uid_t peer; /* on the hook's socket */
    bool holds_quota;
    double began;        /* when the last byte came */
    double scan_timeout; /* 0 unless it is a scan */
    struct job job;

    struct upload {
        struct buf bytes; /* a JSON body, or bulk that waits for a worker */
        json_t *json;
        struct intake *intake;
        struct envelope envelope;
        struct decoder *decoder;
        bool paused; /* by the intake */
        size_t discarded;
    } upload;

    unsigned failure_status; /* 0 while all is well */
    struct error failure;
    struct buf allowed; /* the methods, for a 405 */
    char target[];
};

/* NULL without memory. */
struct exchange *exchange_begin(struct client *client, const char *target);

/* Follows libmicrohttpd's access handler: first the head, then each piece of the body, of which it
 * leaves *size bytes for later, and then calls with none. False closes the connection. */
bool exchange_advance(struct exchange *exchange, const char *method, const char *data,
                      size_t *size);

void exchange_end(struct exchange *exchange, bool completed);

/* For the stages. The first failure stands, and becomes the reply. Both yield false. */
bool exchange_fail(struct exchange *exchange, const struct error *err);
bool exchange_refuse(struct exchange *exchange, unsigned status, const char *text);

const char *exchange_header(const struct exchange *exchange, const char *name);

/* Finds the route, the caller and the parameters. */
bool admission_check(struct exchange *exchange, const char *method);

/* Queues the reply or the failure. */
bool response_send(struct exchange *exchange);

/* Logs a failure, unless there are many. The status is 0 if there was nobody left to tell. */
void response_log(const struct exchange *exchange, unsigned status, const char *error);
#endif
