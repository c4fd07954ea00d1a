/* The listening sockets, made here or inherited from systemd, and the accepting of connections. */
#ifndef DAEMON_CORE_LISTENERS_H
#define DAEMON_CORE_LISTENERS_H
#include "daemon/core/identity.h"
#include "daemon/core/server.h"
#include "daemon/core/sockets.h"

extern const char *const listener_names[LISTENER_KIND_COUNT];

typedef void accept_fn(void *context, const struct accepted *accepted);

/* How many connections each HTTP listener may hold: server.max_connections, or fewer if they would
 * take more than a quarter of the file descriptors. */
size_t listeners_http_limit(const struct config *config);

/* Takes the sockets that systemd passed, and binds the configured ones that those do not replace.
 * Call it before dropping privileges, and before any thread starts. */
struct listeners *listeners_open(const struct config *config, const struct identity *owner,
                                 struct error *err);

/* Adds control.sock, so the state must be locked by now, and starts accepting. */
bool listeners_start(struct listeners *listeners, struct server *server, accept_fn *each,
                     void *context, struct error *err);

/* Names a socket of this kind that other hosts can reach, or leaves `name` alone. */
void listeners_name_public(const struct listeners *listeners, enum listener_kind kind,
                           char name[SOCKET_NAME_SIZE]);

/* Removes the socket files that it made. NULL is allowed. */
void listeners_close(struct listeners *listeners);
#endif
