/* One instance of libmicrohttpd in the event loop, and its connections. Each listener has its own,
 * so that a crowd on one cannot shut out the clients of another. */
#ifndef DAEMON_HTTP_TRANSPORT_ENDPOINT_H
#define DAEMON_HTTP_TRANSPORT_ENDPOINT_H
#include <microhttpd.h>
#include <sys/queue.h>

#include "daemon/core/listeners.h"
#include "daemon/http/shared.h"

#define ENDPOINT_HEAD_BYTES (64 << 10) /* of a request's line and headers, with their index */
#define ENDPOINT_IDLE_SECONDS 60

/* One connection. */
struct client {
    struct http_shared *shared;
    struct MHD_Connection *connection;
    enum listener_kind listener;
    int fd;
    /* The endpoint's own. */
    struct endpoint *endpoint;
    bool suspended, evicted;
    TAILQ_ENTRY(client) link;
};

/* The HTTP listener speaks TLS if the server's settings name a certificate. */
struct endpoint *endpoint_new(struct http_shared *shared, enum listener_kind listener,
                              struct error *err);

/* Past server.max_connections, the client that has been silent longest makes room. If all of them
 * wait for chaffd, the new one is turned away. */
void endpoint_accept(struct endpoint *endpoint, const struct accepted *accepted);

bool endpoint_is_empty(const struct endpoint *endpoint);

/* No worker may hold one of its requests. NULL is allowed. */
void endpoint_free(struct endpoint *endpoint);

/* A suspended connection is neither read nor closed, so a worker may use its request. Suspend only
 * from within exchange_advance(). Resuming one that is not suspended does nothing. */
void client_suspend(struct client *client);
void client_resume(struct client *client);
#endif
