#include "daemon/core/milter_users.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>

#include "base/buf.h"
#include "base/log.h"
#include "config/config.h"

struct milter_users {
    int netlink;     /* see sock_diag(7); -1 if the system has none */
    struct buf uids; /* the list, with a uid in place of each name */
};

struct milter_users *milter_users_open(const char *list, struct error *err)
{
    struct milter_users *users = or_no_memory(calloc(1, sizeof *users), err);
    if (users == NULL)
        return NULL;
    users->netlink =
        socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    for (struct span rest = span_of(list), item; config_list_next(&rest, &item);) {
        char name[CONFIG_TEXT_SIZE];
        snprintf(name, sizeof name, "%.*s", (int)item.len, item.data);
        /* Looking a uid or a range up as a name could wait for a directory server. */
        const struct passwd *account =
            strspn(name, "0123456789-") < item.len ? getpwnam(name) : NULL;
        if (account != NULL)
            buf_printf(&users->uids, "%u ", (unsigned)account->pw_uid);
        else
            buf_printf(&users->uids, "%s ", name);
    }
    if (!users->uids.failed)
        return users;
    milter_users_close(users);
    return or_no_memory(NULL, err);
}

/* Copies the IP address, and gives the port. */
static in_port_t split_address(const struct sockaddr_storage *address, void *ip)
{
    if (address->ss_family == AF_INET) {
        const struct sockaddr_in *four = (const struct sockaddr_in *)address;
        memcpy(ip, &four->sin_addr, sizeof four->sin_addr);
        return four->sin_port;
    }
    const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;
    memcpy(ip, &six->sin6_addr, sizeof six->sin6_addr);
    return six->sin6_port;
}

/* Finds the socket at `own` that is connected to `remote`, or failing that the one that listens at
 * `own`. The kernel answers before send() returns. */
static bool find_socket(int netlink, const struct sockaddr_storage *own,
                        const struct sockaddr_storage *remote, struct inet_diag_msg *found)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {
        { sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
        { .sdiag_family = (uint8_t)own->ss_family,
          .sdiag_protocol = IPPROTO_TCP,
          .id.idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } },
    };
    request.body.id.idiag_sport = split_address(own, request.body.id.idiag_src);
    request.body.id.idiag_dport = split_address(remote, request.body.id.idiag_dst);
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } reply;
    if (send(netlink, &request, sizeof request, 0) != (ssize_t)sizeof request ||
        recv(netlink, &reply, sizeof reply, 0) != (ssize_t)sizeof reply ||
        reply.head.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    *found = reply.body;
    return true;
}

static bool own_address(int fd, struct sockaddr_storage *address)
{
    *address = (struct sockaddr_storage){ 0 };
    return getsockname(fd, (struct sockaddr *)address, &(socklen_t){ sizeof *address }) == 0;
}

bool milter_users_can_check(const struct milter_users *users, int listener)
{
    struct sockaddr_storage address;
    if (!own_address(listener, &address) || address.ss_family == AF_UNIX ||
        !socket_is_local((const struct sockaddr *)&address))
        return false;
    /* A kernel without this feature says of every socket that it does not exist. */
    struct inet_diag_msg found;
    if (find_socket(users->netlink, &address, &address, &found))
        return true;
    log_event(LOG_LEVEL_WARNING, "milter_unchecked", "error=%s",
              "the system does not tell who owns a socket, so any local user can use the port");
    return false;
}

bool milter_users_admit(const struct milter_users *users, const struct accepted *accepted,
                        struct error *err)
{
    struct sockaddr_storage address;
    struct inet_diag_msg client;
    if (!own_address(accepted->fd, &address) ||
        !find_socket(users->netlink, &accepted->peer, &address, &client) ||
        client.idiag_state == TCP_LISTEN)
        return error_set(err, ERROR_DENIED,
                         "the client's user is unknown: it has reset the connection, or uses NAT");
    /* A closed socket that lingers has no inode, and looks like root's. What it has sent can still
     * be read, so admitting it would admit anyone who does not wait for the answers. */
    if (client.idiag_inode == 0)
        return error_set(err, ERROR_MISSING, "the client has closed its socket");
    uid_t uid = client.idiag_uid;
    return uid == 0 || uid == geteuid() ||
           config_list_has_user(buf_span(&users->uids), uid, NULL) ||
           error_set(err, ERROR_DENIED, "uid %u is not in server.milter_users", (unsigned)uid);
}

void milter_users_close(struct milter_users *users)
{
    if (users == NULL)
        return;
    if (users->netlink >= 0)
        close(users->netlink);
    buf_free(&users->uids);
    free(users);
}
