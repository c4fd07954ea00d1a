#include "daemon/core/listeners.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "base/when.h"
#include "daemon/core/connection.h"
#include "daemon/core/milter_users.h"
#include "daemon/core/systemd.h"

#define MAX_LISTENERS 32
#define STORE_DESCRIPTORS 160 /* kept from clients, for database connections and files */
#define PATH_SIZE (CONFIG_TEXT_SIZE + sizeof "/control.sock")

const char *const listener_names[LISTENER_KIND_COUNT] = { "milter", "spamd", "http", "control",
                                                          "hook" };

struct listener {
    struct listeners *all;
    enum listener_kind kind;
    int fd;
    struct event *readable, *retry;
    char *path; /* of a socket file that is ours to remove */
    bool checks_user;
};

struct listeners {
    struct listener items[MAX_LISTENERS];
    size_t count;
    struct server *server;
    accept_fn *each;
    void *context;
    struct milter_users *milter_users;
    double next_warning, next_denial;
};

static struct listener *add(struct listeners *all, enum listener_kind kind, int fd)
{
    struct listener *listener = &all->items[all->count++];
    *listener = (struct listener){ .all = all, .kind = kind, .fd = fd };
    return listener;
}

static bool inherit_one(struct listeners *all, int fd, const char *name, struct error *err)
{
    int kind = text_choice(span_of(name), listener_names, LISTENER_KIND_COUNT);
    if (kind < 0 || kind == LISTENER_CONTROL)
        return error_set(err, ERROR_INVALID,
                         "set its FileDescriptorName to milter, http, spamd or hook");
    if (all->count == MAX_LISTENERS - LISTENER_KIND_COUNT)
        return error_set(err, ERROR_TOO_LARGE, "more than %zu sockets were passed", all->count);
    if (!socket_adopt(fd, err))
        return false;
    add(all, (enum listener_kind)kind, fd);
    log_event(LOG_LEVEL_INFO, "listen", "protocol=%s address=inherited", listener_names[kind]);
    return true;
}

static bool inherit(struct listeners *all, struct error *err)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    bool ok = count >= 0 || error_set(err, ERROR_INVALID, "cannot take the sockets passed in: %s",
                                      strerror(-count));
    for (int i = 0; i < count; i++) {
        if (ok && !inherit_one(all, SD_LISTEN_FDS_START + i, names[i], err))
            ok = error_set(err, err->kind, "inherited socket \"%s\": %s", names[i], err->text);
        free(names[i]);
    }
    free(names);
    return ok;
}

static bool has_kind(const struct listeners *all, enum listener_kind kind)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].kind == kind)
            return true;
    return false;
}

static bool note_binding(enum listener_kind kind, const char *address, int fd, struct error *err)
{
    if (fd < 0)
        return error_set(err, err->kind, "cannot listen for %s on %s: %s", listener_names[kind],
                         address, err->text);
    log_event(LOG_LEVEL_INFO, "listen", "protocol=%s address=%s", listener_names[kind], address);
    return true;
}

static bool bind_path(struct listeners *all, enum listener_kind kind, const char *path,
                      const struct socket_access *access, struct error *err)
{
    if (path[0] == '\0' || has_kind(all, kind))
        return true;
    int fd = socket_listen_unix(path, access, err);
    if (fd >= 0)
        add(all, kind, fd)->path = strdup(path);
    return note_binding(kind, path, fd, err);
}

static bool bind_address(struct listeners *all, enum listener_kind kind, const char *text,
                         const struct socket_access *access, struct error *err)
{
    struct listen_address address;
    if (!listen_address_parse(text, &address, err))
        return false;
    if (address.kind == ADDRESS_UNIX)
        return bind_path(all, kind, address.name, access, err);
    if (address.kind == ADDRESS_OFF || has_kind(all, kind))
        return true;
    int fd = socket_listen_tcp(&address, err);
    if (fd >= 0)
        add(all, kind, fd);
    return note_binding(kind, text, fd, err);
}

struct listeners *listeners_open(const struct config *config, const struct identity *owner,
                                 struct error *err)
{
    struct listeners *all = or_no_memory(calloc(1, sizeof *all), err);
    if (all == NULL)
        return NULL;
    /* Without a group of its own, a socket inherits that of its folder. */
    bool regroup = config->server.socket_group[0] != '\0' || owner->uid != geteuid();
    struct socket_access access = { (mode_t)config->server.socket_mode, owner->uid,
                                    regroup ? owner->socket_gid : (gid_t)-1 };
    struct socket_access anyone = { 0666, owner->uid, owner->gid };
    if ((all->milter_users = milter_users_open(config->server.milter_users, err)) != NULL &&
        inherit(all, err) &&
        bind_address(all, LISTENER_MILTER, config->server.milter, &access, err) &&
        bind_address(all, LISTENER_HTTP, config->server.http, &access, err) &&
        bind_address(all, LISTENER_SPAMD, config->server.spamd, &access, err) &&
        bind_path(all, LISTENER_HOOK, config->hook.socket, &anyone, err))
        return all;
    listeners_close(all);
    return NULL;
}

/* True at most once a second, so that clients cannot flood the log. */
static bool may_log(double *next)
{
    double now = when_monotonic();
    if (now < *next)
        return false;
    *next = now + 1;
    return true;
}

static void warn_of_overload(struct listener *listener, const char *why)
{
    if (may_log(&listener->all->next_warning))
        log_event(LOG_LEVEL_WARNING, "overload", "protocol=%s error=%s",
                  listener_names[listener->kind], why);
}

/* A monitor that only connects and closes again is not worth a warning. */
static bool admit(struct listener *listener, const struct accepted *accepted)
{
    struct error err;
    if (!listener->checks_user || milter_users_admit(listener->all->milter_users, accepted, &err))
        return true;
    if (err.kind == ERROR_DENIED && may_log(&listener->all->next_denial))
        log_event(LOG_LEVEL_WARNING, "milter_denied", "error=%s", err.text);
    return false;
}

static rlim_t descriptor_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

size_t listeners_http_limit(const struct config *config)
{
    rlim_t share = descriptor_limit() / 4, wanted = (rlim_t)config->server.max_connections;
    return (size_t)(share < wanted ? share : wanted);
}

/* The MTA and the admin may use descriptors that others may not. */
static bool has_priority(enum listener_kind kind)
{
    return kind == LISTENER_MILTER || kind == LISTENER_CONTROL;
}

/* The kernel hands out the lowest free descriptor, so a high one means that few are left. */
static bool descriptor_is_scarce(int fd, enum listener_kind kind)
{
    rlim_t limit = descriptor_limit();
    rlim_t kept = limit / 3 < STORE_DESCRIPTORS ? limit / 3 : STORE_DESCRIPTORS;
    return (rlim_t)fd + kept + (has_priority(kind) ? 0 : limit / 8) >= limit;
}

/* Clients of the other listeners never displace a milter connection that is in use. */
static bool free_descriptor(const struct listener *listener)
{
    struct connections *connections = listener->all->server->connections;
    return connections_evict(connections, CHANNEL_SPAMD, false) ||
           connections_evict(connections, CHANNEL_MILTER, !has_priority(listener->kind));
}

/* When descriptors are scarce, closes a silent connection and moves the new one to its number. */
static bool find_descriptor(struct listener *listener, struct accepted *accepted)
{
    if (!descriptor_is_scarce(accepted->fd, accepted->kind))
        return true;
    warn_of_overload(listener, "short of file descriptors");
    if (!free_descriptor(listener))
        return false;
    int lower = fcntl(accepted->fd, F_DUPFD_CLOEXEC, 0);
    if (lower >= 0) {
        close(accepted->fd);
        accepted->fd = lower;
    }
    return true;
}

/* HTTP limits its own connections. */
static bool find_slot(struct listener *listener)
{
    if (listener->kind != LISTENER_MILTER && listener->kind != LISTENER_SPAMD)
        return true;
    struct server *server = listener->all->server;
    enum channel channel = listener->kind == LISTENER_MILTER ? CHANNEL_MILTER : CHANNEL_SPAMD;
    if (server->counters.connections[channel] < server->config.server.max_connections)
        return true;
    warn_of_overload(listener, "server.max_connections is reached");
    return connections_evict(server->connections, channel, false);
}

static void accept_one(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct listener *listener = context;
    struct accepted accepted = { .kind = listener->kind, .peer_len = sizeof accepted.peer };
    accepted.fd = accept4(fd, (struct sockaddr *)&accepted.peer, &accepted.peer_len,
                          SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (accepted.fd < 0) {
        if (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED)
            return;
        /* The socket stays readable, so without a free descriptor or a pause the loop spins. */
        warn_of_overload(listener, strerror(errno));
        if (!free_descriptor(listener)) {
            event_del(listener->readable);
            evtimer_add(listener->retry, &(struct timeval){ .tv_usec = 100000 });
        }
        return;
    }
    if (!admit(listener, &accepted)) {
        close(accepted.fd);
        return;
    }
    accepted.refused = !find_slot(listener) || !find_descriptor(listener, &accepted);
    listener->all->server->counters.refused_connections += accepted.refused;
    listener->all->each(listener->all->context, &accepted);
}

static void accept_again(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct listener *listener = context;
    event_add(listener->readable, NULL);
}

bool listeners_start(struct listeners *listeners, struct server *server, accept_fn *each,
                     void *context, struct error *err)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/control.sock", server->config.server.state);
    const struct socket_access private = { 0600, (uid_t)-1, (gid_t)-1 };
    if (!bind_path(listeners, LISTENER_CONTROL, path, &private, err))
        return false;

    listeners->server = server;
    listeners->each = each;
    listeners->context = context;
    for (size_t i = 0; i < listeners->count; i++) {
        struct listener *listener = &listeners->items[i];
        listener->checks_user = listener->kind == LISTENER_MILTER &&
                                milter_users_can_check(listeners->milter_users, listener->fd);
        listener->readable =
            event_new(server->base, listener->fd, EV_READ | EV_PERSIST, accept_one, listener);
        listener->retry = evtimer_new(server->base, accept_again, listener);
        if (listener->readable == NULL || listener->retry == NULL ||
            event_add(listener->readable, NULL) != 0)
            return error_no_memory(err);
    }
    return true;
}

void listeners_name_public(const struct listeners *listeners, enum listener_kind kind,
                           char name[SOCKET_NAME_SIZE])
{
    for (size_t i = 0; i < listeners->count; i++)
        if (listeners->items[i].kind == kind && socket_is_public(listeners->items[i].fd, name))
            return;
}

void listeners_close(struct listeners *listeners)
{
    if (listeners == NULL)
        return;
    for (size_t i = 0; i < listeners->count; i++) {
        struct listener *listener = &listeners->items[i];
        event_release(listener->readable);
        event_release(listener->retry);
        if (listener->path != NULL)
            unlink(listener->path);
        free(listener->path);
        close(listener->fd);
    }
    milter_users_close(listeners->milter_users);
    free(listeners);
}
