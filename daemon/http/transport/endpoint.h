/* One instance of libmicrohttpd in the event loop, and its connections. Each listener has its own,
 * so that many clients of one cannot shut out those of another. */
#ifndef DAEMON_HTTP_TRANSPORT_ENDPOINT_H
#define DAEMON_HTTP_TRANSPORT_ENDPOINT_H
#include "daemon/core/sockets.h"
#include "daemon/http/shared.h"
#include "daemon/http/transport/tls.h"

#define ENDPOINT_HEAD_BYTES (64 << 10) /* of a request's line and headers, with their index */
#define ENDPOINT_IDLE_SECONDS 60

/* It speaks TLS if `tls` has a certificate, and may take those files, leaving it empty. */
struct endpoint *endpoint_new(struct http_shared *shared, enum listener_kind listener,
                              struct tls_files *tls, struct error *err);

/* Past server.max_connections, the client that has been silent longest makes room. If all of them
 * wait for chaffd, the new one is turned away. */
void endpoint_accept(struct endpoint *endpoint, const struct accepted *accepted);

bool endpoint_is_empty(const struct endpoint *endpoint);

/* No worker may hold one of its requests. NULL is allowed. */
void endpoint_free(struct endpoint *endpoint);
#endif
