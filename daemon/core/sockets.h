/* Makes listening sockets: non-blocking, close-on-exec, and -1 on failure. */
#ifndef DAEMON_CORE_SOCKETS_H
#define DAEMON_CORE_SOCKETS_H
#include <sys/types.h>

#include "config/address.h"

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

#define SOCKET_NAME_SIZE 64

/* Whether the socket is bound to an IP address other than loopback. If so it gives HOST:PORT. */
bool socket_is_public(int fd, char name[SOCKET_NAME_SIZE]);
#endif
