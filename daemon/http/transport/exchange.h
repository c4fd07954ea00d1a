/* The state of one request, from its first line to the last byte of its reply. */
#ifndef DAEMON_HTTP_TRANSPORT_EXCHANGE_H
#define DAEMON_HTTP_TRANSPORT_EXCHANGE_H
#include <microhttpd.h>

#include "daemon/core/sockets.h"
#include "daemon/http/route.h"

/* One connection. */
struct client {
    struct http_shared *shared;
    struct MHD_Connection *connection;
    enum listener_kind listener;
    int fd;
    struct event *wake; /* runs libmicrohttpd, which does not notice a resume by itself */
    bool suspended, evicted;
    TAILQ_ENTRY(client) link;
};

/* A suspended connection is neither read nor closed, so a worker may use its request. Suspend only
 * from within a call by libmicrohttpd. Resuming one that is not suspended does nothing. */
void client_suspend(struct client *client);
void client_resume(struct client *client);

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
    uid_t peer;     /* on the hook's socket */
    uint64_t owner; /* of its jobs */
    bool has_allowance;
    double began;        /* when the last byte came */
    double scan_timeout; /* 0 unless it is a scan */
    struct job job;
    size_t sent; /* of the present part of an export */

    struct upload {
        struct buf bytes; /* a JSON body, or bulk that waits for a worker */
        json_t *json;
        struct decoder *decoder;
        bool paused; /* by the submission */
        size_t discarded;
    } upload;

    unsigned failure_status; /* 0 while all is well */
    struct error failure;
    struct buf allowed; /* the methods, for a 405 */
    char target[];
};

/* Only the first failure is kept, and becomes the reply. Both return false. */
bool exchange_fail(struct exchange *exchange, const struct error *err);
bool exchange_refuse(struct exchange *exchange, unsigned status, const char *text);

/* Fills in request.client and request.confidential. */
void exchange_locate(struct exchange *exchange);

const char *exchange_header(const struct exchange *exchange, const char *name);
#endif
