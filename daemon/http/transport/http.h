/* The HTTP front end, as the rest of the daemon sees it. All calls come on the loop thread. */
#ifndef DAEMON_HTTP_TRANSPORT_HTTP_H
#define DAEMON_HTTP_TRANSPORT_HTTP_H
#include "daemon/core/listeners.h"

struct http *http_start(struct server *server, const struct listeners *listeners,
                        struct error *err);

/* Whether the certificate and key, if any, would be accepted at the start. */
bool http_check_config(const struct config *config, struct error *err);

/* Takes over a connection from the HTTP, control or hook listener, and closes it in any case. */
void http_accept(struct http *http, const struct accepted *accepted);

/* server->config has changed. What cannot be applied is logged, and stays as it was. */
void http_reload(struct http *http);

/* Whether a request has begun and its answer is not yet sent. A shutdown waits a while for that. */
bool http_busy(const struct http *http);

/* Called after the workers have drained. NULL is allowed. */
void http_stop(struct http *http);
#endif
