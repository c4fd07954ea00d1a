/* The HTTP server, as the rest of the daemon sees it. All calls come on the loop thread. */
#ifndef DAEMON_HTTP_TRANSPORT_HTTP_H
#define DAEMON_HTTP_TRANSPORT_HTTP_H
#include "daemon/core/listeners.h"
#include "daemon/http/route.h"
#include "daemon/http/transport/tls.h"

/* Serves the routes of these tables, which end with NULL, and the web page. */
struct http *http_start(struct server *server, const struct listeners *listeners,
                        const struct route_table *const *tables, struct error *err);

/* Whether the certificate and key, if any, would be accepted at the start. */
bool http_check_config(const struct config *config, struct error *err);

/* Takes over a connection from the HTTP, control or hook listener, and closes it in any case. */
void http_accept(struct http *http, const struct accepted *accepted);

/* Call it when server->config has changed. New connections use these files, of which it takes what
 * it needs; after a failure they use the old ones. */
bool http_reload(struct http *http, struct tls_files *tls, struct error *err);

/* Whether a request has begun and its answer is not yet sent. A shutdown waits a while for that. */
bool http_busy(const struct http *http);

/* Called after the workers have drained. NULL is allowed. */
void http_stop(struct http *http);
#endif
