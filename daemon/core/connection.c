#include "daemon/core/connection.h"

#include <errno.h>
#include <event2/buffer.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/when.h"

#define READ_SIZE (128 << 10)
#define FINISH_SECONDS 30 /* for a client to take its answer */
#define EVICT_SILENCE 1.0 /* seconds, before a connection may be closed for a new one */

struct connection {
    TAILQ_ENTRY(connection) link;
    struct connection_list *list;
    struct server *server;
    const struct protocol *protocol;
    struct accepted socket;
    enum connection_state state;
    double last_read;
    struct event *readable, *writable, *timer;
    struct evbuffer *output;
    struct buf unread;
    bool held; /* until connection_resume() */
    bool ended, finishing, lingering;
    int failure; /* an errno */
    max_align_t context[];
};

TAILQ_HEAD(connection_list, connection);

struct connections {
    /* Those that have sent nothing yet, and the others; in each the longest silent is first. */
    struct connection_list unused[CHANNEL_COUNT], used[CHANNEL_COUNT];
    char input[READ_SIZE];
};

static void release(struct connection *connection)
{
    event_release(connection->readable);
    event_release(connection->writable);
    event_release(connection->timer);
    if (connection->output != NULL)
        evbuffer_free(connection->output);
    buf_free(&connection->unread);
    close(connection->socket.fd);
    free(connection);
}

static void destroy(struct connection *connection, const char *why)
{
    struct server *server = connection->server;
    TAILQ_REMOVE(connection->list, connection, link);
    server->counters.connections[connection->protocol->channel]--;
    connection->protocol->closed(connection->context, why);
    release(connection);
}

static bool has_output(const struct connection *connection)
{
    return evbuffer_get_length(connection->output) > 0;
}

static bool wants_input(const struct connection *connection)
{
    if (connection->finishing)
        return connection->lingering && !connection->ended;
    return !connection->held && !connection->ended && !has_output(connection);
}

/* Waits for the events that the state calls for. libevent skips the system call if they are the
 * same as before. */
static void watch(struct connection *connection)
{
    bool input = wants_input(connection), output = has_output(connection);
    (void)(input ? event_add(connection->readable, NULL) : event_del(connection->readable));
    (void)(output ? event_add(connection->writable, NULL) : event_del(connection->writable));
    if (connection->failure != 0 || (connection->finishing && !input && !output))
        event_active(connection->timer, EV_TIMEOUT, 0);
    else if (input && connection->unread.len > 0)
        event_active(connection->readable, EV_READ, 0);
}

static void offer(struct connection *connection, struct span bytes)
{
    if (connection->finishing)
        return;
    size_t taken = connection->protocol->read(connection->context, bytes);
    if (taken == bytes.len)
        return;
    connection->held = true;
    buf_add(&connection->unread, bytes.data + taken, bytes.len - taken);
    if (connection->unread.failed)
        connection->failure = ENOMEM;
}

static void receive(struct connection *connection)
{
    struct connections *all = connection->server->connections;
    ssize_t got = recv(connection->socket.fd, all->input, sizeof all->input, 0);
    if (got < 0) {
        if (errno != EAGAIN && errno != EINTR)
            connection->failure = errno;
        return;
    }
    if (got == 0) {
        connection->ended = true;
        if (!connection->finishing)
            connection->protocol->ended(connection->context);
        return;
    }
    connection->last_read = when_monotonic();
    TAILQ_REMOVE(connection->list, connection, link);
    connection->list = &all->used[connection->protocol->channel];
    TAILQ_INSERT_TAIL(connection->list, connection, link);
    offer(connection, (struct span){ all->input, (size_t)got });
    /* With no answer due, a delayed ACK would hold back the client's next write for 40 ms. */
    if (connection->state != CONNECTION_WORKING && !connection->finishing &&
        !connection_is_local(connection))
        setsockopt(connection->socket.fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct connection *connection = context;
    if (connection->unread.len > 0) {
        struct buf unread = connection->unread;
        connection->unread = (struct buf){ 0 };
        offer(connection, buf_span(&unread));
        buf_free(&unread);
    } else {
        receive(connection);
    }
    watch(connection);
}

static void end_output_if_due(struct connection *connection)
{
    if (connection->lingering && !has_output(connection))
        shutdown(connection->socket.fd, SHUT_WR);
}

static void flush(struct connection *connection)
{
    if (has_output(connection) && evbuffer_write(connection->output, connection->socket.fd) < 0 &&
        errno != EAGAIN && errno != EINTR)
        connection->failure = errno;
    end_output_if_due(connection);
    watch(connection);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    flush(context);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct connection *connection = context;
    if (connection->finishing)
        destroy(connection, NULL);
    else if (connection->failure != 0)
        destroy(connection, strerror(connection->failure));
    else
        connection->protocol->expired(connection->context);
}

void connection_accept(struct server *server, const struct accepted *accepted,
                       const struct protocol *protocol)
{
    if (accepted->refused)
        send(accepted->fd, protocol->refusal, strlen(protocol->refusal), MSG_NOSIGNAL);
    struct connection *connection =
        accepted->refused ? NULL : malloc(sizeof *connection + protocol->context_size);
    if (connection == NULL) {
        close(accepted->fd);
        return;
    }
    struct event_base *base = server->base;
    *connection = (struct connection){
        .list = &server->connections->unused[protocol->channel],
        .server = server,
        .protocol = protocol,
        .socket = *accepted,
        .readable = event_new(base, accepted->fd, EV_READ | EV_PERSIST, on_readable, connection),
        .writable = event_new(base, accepted->fd, EV_WRITE | EV_PERSIST, on_writable, connection),
        .timer = evtimer_new(base, on_timer, connection),
        .output = evbuffer_new(),
    };
    if (connection->readable == NULL || connection->writable == NULL || connection->timer == NULL ||
        connection->output == NULL || event_add(connection->readable, NULL) != 0) {
        release(connection);
        return;
    }
    TAILQ_INSERT_TAIL(connection->list, connection, link);
    server->counters.connections[protocol->channel]++;
    connection_set_timer(connection, protocol->first_timeout);
    protocol->opened(connection->context, server, connection);
}

void connection_set_state(struct connection *connection, enum connection_state state)
{
    connection->state = state;
}

void connection_set_timer(struct connection *connection, int64_t seconds)
{
    /* A failed or finishing connection is closed by its timer, which must not be replaced. */
    if (connection->failure == 0 && !connection->finishing)
        evtimer_add(connection->timer, &(struct timeval){ .tv_sec = seconds });
}

void connection_send(struct connection *connection, struct span bytes, struct span more)
{
    if ((bytes.len > 0 && evbuffer_add(connection->output, bytes.data, bytes.len) != 0) ||
        (more.len > 0 &&
         evbuffer_add_reference(connection->output, more.data, more.len, NULL, NULL) != 0))
        connection->failure = ENOMEM;
    flush(connection);
}

void connection_resume(struct connection *connection)
{
    connection->held = false;
    watch(connection);
}

void connection_finish(struct connection *connection, bool linger)
{
    connection_set_timer(connection, FINISH_SECONDS);
    connection->finishing = true;
    connection->lingering = linger;
    connection->state = CONNECTION_IDLE;
    end_output_if_due(connection);
    watch(connection);
}

bool connection_is_local(const struct connection *connection)
{
    return connection->socket.peer.ss_family == AF_UNIX;
}

const char *connection_peer(const struct connection *connection)
{
    static char text[NI_MAXHOST];
    const struct accepted *socket = &connection->socket;
    if (connection_is_local(connection) ||
        getnameinfo((const struct sockaddr *)&socket->peer, socket->peer_len, text, sizeof text,
                    NULL, 0, NI_NUMERICHOST) != 0)
        return "local";
    return text;
}

struct connections *connections_new(void)
{
    struct connections *connections = malloc(sizeof *connections);
    for (size_t i = 0; connections != NULL && i < CHANNEL_COUNT; i++) {
        TAILQ_INIT(&connections->unused[i]);
        TAILQ_INIT(&connections->used[i]);
    }
    return connections;
}

/* A client that has only just connected may have sent bytes that the loop has yet to see. */
static bool has_input(const struct connection *connection)
{
    char byte = 0;
    return recv(connection->socket.fd, &byte, 1, MSG_PEEK) > 0;
}

static struct connection *longest_silent(const struct connection_list *list)
{
    double latest = when_monotonic() - EVICT_SILENCE;
    struct connection *connection = TAILQ_FIRST(list);
    while (connection != NULL && connection->state == CONNECTION_WORKING)
        connection = TAILQ_NEXT(connection, link);
    return connection != NULL && connection->last_read <= latest ? connection : NULL;
}

bool connections_evict(struct connections *connections, enum channel channel, bool only_unused)
{
    struct connection *connection = TAILQ_FIRST(&connections->unused[channel]);
    if (connection == NULL || has_input(connection))
        connection = only_unused ? NULL : longest_silent(&connections->used[channel]);
    if (connection != NULL)
        destroy(connection, "it was silent, and a new client needed its place");
    return connection != NULL;
}

/* Says whether any is left. */
static bool close_list(struct connection_list *list, bool busy_too)
{
    struct connection *next = TAILQ_FIRST(list);
    while (next != NULL) {
        struct connection *connection = next;
        next = TAILQ_NEXT(connection, link);
        if (busy_too || (connection->state == CONNECTION_IDLE && !has_output(connection)))
            destroy(connection, NULL);
    }
    return !TAILQ_EMPTY(list);
}

static bool close_all(struct connections *connections, bool busy_too)
{
    bool some_left = false;
    for (size_t i = 0; i < CHANNEL_COUNT; i++) {
        some_left |= close_list(&connections->unused[i], busy_too);
        some_left |= close_list(&connections->used[i], busy_too);
    }
    return some_left;
}

bool connections_close_idle(struct connections *connections)
{
    return close_all(connections, false);
}

void connections_free(struct connections *connections)
{
    if (connections != NULL)
        close_all(connections, true);
    free(connections);
}
