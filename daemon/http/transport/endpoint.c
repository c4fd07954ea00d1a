#include "daemon/http/transport/endpoint.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "daemon/core/listeners.h"
#include "daemon/http/transport/dispatch.h"

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"
#define SWEEP_BATCH 256

static const struct timeval sweep_interval = { .tv_usec = 500000 };

struct endpoint {
    struct http_shared *shared;
    enum listener_kind listener;
    struct MHD_Daemon *daemon;
    struct event *ready, *timer, *sweep;
    struct tls_files tls;
    TAILQ_HEAD(, client) clients; /* the one that has been silent longest comes first */
    size_t count, evicted;
};

static void run(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct endpoint *endpoint = context;
    MHD_run(endpoint->daemon);
    MHD_UNSIGNED_LONG_LONG ms;
    if (MHD_get_timeout(endpoint->daemon, &ms) == MHD_YES)
        event_add(endpoint->timer, &(struct timeval){ .tv_sec = (time_t)(ms / 1000),
                                                      .tv_usec = (long)(ms % 1000) * 1000 });
}

/* libmicrohttpd uses edge-triggered epoll, and takes a short read to mean that nothing more is
 * there. So it misses an end of stream that came with the last bytes, and would keep that client
 * until it timed out. Shutting down the finished direction makes a new edge, and loses no data. */
static void sweep(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct endpoint *endpoint = context;
    for (const struct client *client = TAILQ_FIRST(&endpoint->clients); client != NULL;) {
        struct pollfd batch[SWEEP_BATCH];
        nfds_t count = 0;
        for (; client != NULL && count < SWEEP_BATCH; client = TAILQ_NEXT(client, link))
            batch[count++] = (struct pollfd){ .fd = client->fd, .events = POLLRDHUP };
        poll(batch, count, 0);
        for (nfds_t i = 0; i < count; i++)
            if (batch[i].revents & POLLRDHUP)
                shutdown(batch[i].fd, SHUT_RD);
    }
    if (endpoint->count > 0)
        event_add(endpoint->sweep, &sweep_interval);
}

static struct client *add_client(struct endpoint *endpoint, struct MHD_Connection *connection)
{
    struct client *client = malloc(sizeof *client);
    if (client == NULL)
        return NULL;
    *client = (struct client){
        .shared = endpoint->shared,
        .connection = connection,
        .listener = endpoint->listener,
        .fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
        .wake = endpoint->ready,
    };
    TAILQ_INSERT_TAIL(&endpoint->clients, client, link);
    endpoint->count++;
    if (!event_pending(endpoint->sweep, EV_TIMEOUT, NULL))
        event_add(endpoint->sweep, &sweep_interval);
    endpoint->shared->server->counters.connections[CHANNEL_HTTP]++;
    return client;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode event)
{
    struct endpoint *endpoint = context;
    struct client *client = *state;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *state = add_client(endpoint, connection);
    } else if (client != NULL) {
        TAILQ_REMOVE(&endpoint->clients, client, link);
        endpoint->count--;
        endpoint->evicted -= client->evicted;
        endpoint->shared->server->counters.connections[CHANNEL_HTTP]--;
        free(client);
    }
}

static struct client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Only here is the target still as the client wrote it: later, each + in it has become a space. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context;
    struct client *client = client_of(connection);
    return client != NULL ? dispatch_begin(client, target != NULL ? target : "") : NULL;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **exchange)
{
    (void)url, (void)version;
    struct endpoint *endpoint = context;
    if (*exchange == NULL)
        return MHD_NO;
    struct client *client = client_of(connection);
    TAILQ_REMOVE(&endpoint->clients, client, link);
    TAILQ_INSERT_TAIL(&endpoint->clients, client, link);
    return dispatch_advance(*exchange, method, data, size) ? MHD_YES : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **exchange,
                         enum MHD_RequestTerminationCode why)
{
    (void)context, (void)connection;
    if (*exchange != NULL)
        dispatch_end(*exchange, why == MHD_REQUEST_TERMINATED_COMPLETED_OK);
    *exchange = NULL;
}

static bool start_daemon(struct endpoint *endpoint, struct error *err)
{
    const struct config_http *config = &endpoint->shared->server->config.http;

    /* Without TLS, the list of options ends where those of TLS would begin. */
    endpoint->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
            (endpoint->tls.enabled ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, endpoint,                             //
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, endpoint,           //
        MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,                    //
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,                 //
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,                  //
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)ENDPOINT_HEAD_BYTES, //
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)ENDPOINT_IDLE_SECONDS,  //
        endpoint->tls.enabled ? MHD_OPTION_HTTPS_PRIORITIES : MHD_OPTION_END, TLS_PRIORITIES,
        MHD_OPTION_HTTPS_MEM_CERT, buf_text(&endpoint->tls.certificate), //
        MHD_OPTION_HTTPS_MEM_KEY, buf_text(&endpoint->tls.key), MHD_OPTION_END);
    if (endpoint->daemon != NULL)
        return true;
    if (endpoint->tls.enabled)
        return error_set(err, ERROR_INVALID,
                         "http.tls_certificate and http.tls_key: %s and %s are not a PEM "
                         "certificate and its unencrypted key",
                         config->tls_certificate, config->tls_key);
    return error_set(err, ERROR_UNAVAILABLE, "start libmicrohttpd: %s", strerror(errno));
}

static bool join_loop(struct endpoint *endpoint, struct error *err)
{
    struct event_base *base = endpoint->shared->server->base;
    int fd = MHD_get_daemon_info(endpoint->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    endpoint->ready = event_new(base, fd, EV_READ | EV_PERSIST, run, endpoint);
    endpoint->timer = evtimer_new(base, run, endpoint);
    endpoint->sweep = evtimer_new(base, sweep, endpoint);
    return (endpoint->ready != NULL && endpoint->timer != NULL && endpoint->sweep != NULL &&
            event_add(endpoint->ready, NULL) == 0) ||
           error_no_memory(err);
}

struct endpoint *endpoint_new(struct http_shared *shared, enum listener_kind listener,
                              struct tls_files *tls, struct error *err)
{
    struct endpoint *endpoint = or_no_memory(malloc(sizeof *endpoint), err);
    if (endpoint == NULL)
        return NULL;
    *endpoint = (struct endpoint){ .shared = shared, .listener = listener, .tls = *tls };
    *tls = (struct tls_files){ 0 };
    TAILQ_INIT(&endpoint->clients);
    if (start_daemon(endpoint, err) && join_loop(endpoint, err))
        return endpoint;
    endpoint_free(endpoint);
    return NULL;
}

static bool make_room(struct endpoint *endpoint)
{
    if (endpoint->count - endpoint->evicted <
        listeners_http_limit(&endpoint->shared->server->config))
        return true;
    for (struct client *client = TAILQ_FIRST(&endpoint->clients); client != NULL;
         client = TAILQ_NEXT(client, link)) {
        if (client->suspended || client->evicted)
            continue;
        shutdown(client->fd, SHUT_RDWR);
        client->evicted = true;
        endpoint->evicted++;
        return true;
    }
    return false;
}

static void refuse(const struct endpoint *endpoint, int fd)
{
    static const char answer[] = "HTTP/1.1 503 Service Unavailable\r\n"
                                 "Connection: close\r\n"
                                 "Content-Type: application/json\r\n"
                                 "Content-Length: 33\r\n"
                                 "Retry-After: 1\r\n"
                                 "\r\n"
                                 "{\"error\":\"too many connections\"}\n";
    if (!endpoint->tls.enabled)
        send(fd, answer, sizeof answer - 1, MSG_NOSIGNAL);
    close(fd);
}

void endpoint_accept(struct endpoint *endpoint, const struct accepted *accepted)
{
    struct counters *counters = &endpoint->shared->server->counters;
    if (accepted->refused || !make_room(endpoint)) {
        counters->refused_connections += !accepted->refused;
        refuse(endpoint, accepted->fd);
    } else if (MHD_add_connection(endpoint->daemon, accepted->fd,
                                  (const struct sockaddr *)&accepted->peer,
                                  accepted->peer_len) != MHD_YES) {
        counters->refused_connections++;
    }
    event_active(endpoint->ready, EV_READ, 0); /* libmicrohttpd does not notice it by itself */
}

bool endpoint_is_empty(const struct endpoint *endpoint)
{
    return endpoint->count == 0;
}

void endpoint_free(struct endpoint *endpoint)
{
    if (endpoint == NULL)
        return;
    if (endpoint->daemon != NULL) {
        /* One more run sends the last replies. A message that ends in it finds the workers stopped,
         * and its done() must be called while its request still exists. */
        MHD_run(endpoint->daemon);
        intakes_flush(endpoint->shared->server->intakes);
        /* libmicrohttpd aborts if it is stopped with a suspended connection. */
        for (struct client *client = TAILQ_FIRST(&endpoint->clients); client != NULL;
             client = TAILQ_NEXT(client, link))
            client_resume(client);
    }
    event_release(endpoint->ready);
    event_release(endpoint->timer);
    event_release(endpoint->sweep);
    if (endpoint->daemon != NULL)
        MHD_stop_daemon(endpoint->daemon);
    tls_files_free(&endpoint->tls);
    free(endpoint);
}
