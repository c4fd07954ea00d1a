/* Listening sockets and their connections. The calls give a descriptor that is non-blocking and
 * close-on-exec, or -1. */
#ifndef DAEMON_CORE_SOCKETS_H
#define DAEMON_CORE_SOCKETS_H
#include <sys/socket.h>
#include <sys/types.h>

#include "base/span.h"
#include "config/address.h"

enum listener_kind {
    LISTENER_MILTER,
    LISTENER_SPAMD,
    LISTENER_HTTP,    /* server.http: tokens, and TLS if configured */
    LISTENER_CONTROL, /* control.sock: the admin's rights, guarded by file mode */
    LISTENER_HOOK,    /* hook.socket: anyone may connect, and is known by uid */
    LISTENER_KIND_COUNT
};

/* A new connection. */
struct accepted {
    enum listener_kind kind;
    int fd; /* non-blocking and close-on-exec; TCP_NODELAY is set */
    struct sockaddr_storage peer;
    socklen_t peer_len;
    bool refused; /* there is no room for it: tell the client so, and close it */
};

/* A host name stands for its first address. */
int socket_listen_tcp(const struct listen_address *address, struct error *err);

struct socket_access {
    mode_t mode;
    uid_t uid;
    gid_t gid;
};

/* Replaces a socket that a dead process left behind, but no live one and no other kind of file.
 * It changes the umask for a moment. */
int socket_listen_unix(const char *path, const struct socket_access *access, struct error *err);

/* Gives an inherited socket the flags that the two above set. */
bool socket_adopt(int fd, struct error *err);

/* Reads an IPv4 or IPv6 address, in brackets or not. It looks nothing up. */
bool socket_parse_ip(struct span text, struct sockaddr_storage *address);

/* Whether it is a loopback address, or a unix socket's. */
bool socket_is_local(const struct sockaddr *address);

#define SOCKET_NAME_SIZE 64

/* Whether the socket is bound to an IP address other than loopback. If so it gives HOST:PORT. */
bool socket_is_public(int fd, char name[SOCKET_NAME_SIZE]);
#endif
