#include "daemon/core/sockets.h"

#include <errno.h>
#include <event2/util.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/span.h"
#include "daemon/core/systemd.h"

#define STREAM (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

static int fail(int fd, const char *why, struct error *err)
{
    error_set(err, ERROR_UNAVAILABLE, "%s", why);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Accepted sockets inherit it. It fails harmlessly on a unix socket. */
static void send_at_once(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
}

int socket_listen_tcp(const struct listen_address *address, struct error *err)
{
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found = NULL;
    const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    int failure = getaddrinfo(address->name, port, &hints, &found);
    if (failure != 0)
        return fail(-1, gai_strerror(failure), err);

    int fd = socket(found->ai_family, STREAM, 0);
    if (fd < 0 || evutil_make_listen_socket_reuseable(fd) != 0 ||
        bind(fd, found->ai_addr, found->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)
        fd = fail(fd, strerror(errno), err);
    else
        send_at_once(fd);
    freeaddrinfo(found);
    return fd;
}

/* Why the path cannot be used, or NULL once it is free. */
static const char *clear_path(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0)
        return NULL;
    if (!S_ISSOCK(file.st_mode))
        return "a file that is not a socket is in the way";
    int probe = socket(AF_UNIX, STREAM, 0);
    if (probe < 0)
        return strerror(errno);
    int failure =
        connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 ? 0 : errno;
    close(probe);
    if (failure == 0 || failure == EAGAIN)
        return "another process is listening there";
    if (failure != ECONNREFUSED)
        return strerror(failure);
    return unlink(address->sun_path) == 0 ? NULL : strerror(errno);
}

static int listen_at(const struct short_path *name, const struct socket_access *access,
                     struct error *err)
{
    const char *path = name->text;
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    memcpy(address.sun_path, path, strlen(path));
    const char *obstacle = clear_path(&address);
    if (obstacle != NULL)
        return fail(-1, obstacle, err);
    int fd = socket(AF_UNIX, STREAM, 0);
    if (fd < 0)
        return fail(fd, strerror(errno), err);

    /* chmod() would follow a link that someone put in the socket's place. */
    mode_t mask = umask(~access->mode & 0777);
    bool bound = bind(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    umask(mask);
    if (!bound)
        return fail(fd, strerror(errno), err);
    if (lchown(path, access->uid, access->gid) != 0) {
        unlink(path);
        return fail(fd, "chaffd's user must belong to server.socket_group", err);
    }
    return listen(fd, SOMAXCONN) == 0 ? fd : fail(fd, strerror(errno), err);
}

int socket_listen_unix(const char *path, const struct socket_access *access, struct error *err)
{
    struct short_path name;
    int fd = short_path_open(&name, path) ? listen_at(&name, access, err)
                                          : fail(-1, strerror(errno), err);
    short_path_close(&name);
    return fd;
}

bool socket_adopt(int fd, struct error *err)
{
    if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
        return error_set(err, ERROR_INVALID, "it is not a listening stream socket");
    if (evutil_make_socket_nonblocking(fd) != 0 || evutil_make_socket_closeonexec(fd) != 0)
        return error_set(err, ERROR_UNAVAILABLE, "%s", strerror(errno));
    send_at_once(fd);
    return true;
}

bool socket_parse_ip(struct span text, struct sockaddr_storage *address)
{
    char host[SOCKET_NAME_SIZE];
    int len = sizeof *address;
    return snprintf(host, sizeof host, "%.*s", (int)text.len, text.data) < (int)sizeof host &&
           evutil_parse_sockaddr_port(host, (struct sockaddr *)address, &len) == 0;
}

bool socket_is_local(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    if (address->sa_family != AF_INET6)
        return address->sa_family == AF_UNIX;
    const struct in6_addr *ip = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(ip) ||
           (IN6_IS_ADDR_V4MAPPED(ip) &&
            ip->s6_addr[sizeof *ip - sizeof(struct in_addr)] == IN_LOOPBACKNET);
}

bool socket_is_public(int fd, char name[SOCKET_NAME_SIZE])
{
    struct sockaddr_storage address = { 0 };
    socklen_t len = sizeof address;
    char host[NI_MAXHOST], port[sizeof "65535"];
    if (getsockname(fd, (struct sockaddr *)&address, &len) != 0 ||
        socket_is_local((struct sockaddr *)&address) ||
        getnameinfo((struct sockaddr *)&address, len, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    snprintf(name, SOCKET_NAME_SIZE, address.ss_family == AF_INET6 ? "[%.55s]:%s" : "%.55s:%s",
             host, port);
    return true;
}
