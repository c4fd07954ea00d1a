#include "daemon/service.h"

#include <errno.h>
#include <event2/thread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/core/intake.h"
#include "daemon/core/systemd.h"
#include "daemon/dovecot/spool.h"
#include "daemon/http/api/handlers.h"
#include "daemon/http/transport/http.h"
#include "daemon/milter/milter.h"
#include "daemon/rspamd/routes.h"
#include "daemon/spamd/spamd.h"

#define STOP_SECONDS 10 /* for clients to finish what they have begun */
#define MICROSECONDS 1000000

struct reload {
    bool running;
    bool again; /* another SIGHUP came meanwhile, and the files may have changed since */
    struct job job;

    /* The worker fills these. */
    struct config config;
    struct buf fixed_keys; /* that changed, but need a restart */
    struct tls_files tls;
    bool ok, tls_ok;
    struct error err, tls_err;
};

struct service {
    struct server server;
    const struct options *options;
    struct listeners *listeners;
    struct http *http;
    struct reload reload;
    int signal_fd;
    struct event *signals, *watchdog, *stop_check;
    double stop_by;
};

static void on_accept(void *context, const struct accepted *accepted)
{
    struct service *service = context;
    if (accepted->kind == LISTENER_MILTER)
        connection_accept(&service->server, accepted, &milter_protocol);
    else if (accepted->kind == LISTENER_SPAMD)
        connection_accept(&service->server, accepted, &spamd_protocol);
    else
        http_accept(service->http, accepted);
}

static void note_fixed_key(void *context, const struct config_setting *setting)
{
    struct buf *keys = context;
    buf_printf(keys, "%s%s", keys->len > 0 ? "," : "", setting->key);
}

/* On a worker, since a file may be large or on a slow disk. */
static void read_settings(void *context)
{
    struct service *service = context;
    struct reload *reload = &service->reload;
    if (!options_load(service->options, &reload->config, &reload->err))
        return;
    /* Only finish_reload() changes the server's config, so it can be read here. */
    config_keep_fixed(&reload->config, &service->server.config, note_fixed_key,
                      &reload->fixed_keys);
    reload->tls_ok = tls_files_read(&reload->tls, &reload->config.http, &reload->tls_err);
    reload->ok = filter_reconfigure(service->server.filter, &reload->config, &reload->err);
}

static void begin_reload(struct service *service);

static void finish_reload(void *context)
{
    struct service *service = context;
    struct reload *reload = &service->reload;
    if (reload->ok) {
        service->server.config = reload->config;
        if (!reload->tls_ok || !http_reload(service->http, &reload->tls, &reload->tls_err))
            log_event(LOG_LEVEL_ERROR, "tls_unchanged", "error=%s", reload->tls_err.text);
    }
    if (!reload->ok)
        log_event(LOG_LEVEL_ERROR, "reload", "result=refused error=%s", reload->err.text);
    else if (reload->fixed_keys.len > 0)
        log_event(LOG_LEVEL_WARNING, "reload", "result=ok needs_restart=%s",
                  buf_text(&reload->fixed_keys));
    else
        log_event(LOG_LEVEL_INFO, "reload", "result=%s", "ok");
    buf_free(&reload->fixed_keys);
    tls_files_free(&reload->tls);
    reload->running = false;
    if (reload->again)
        begin_reload(service);
    else if (!service->server.stopping)
        sd_notify(false, "READY=1");
}

static void begin_reload(struct service *service)
{
    struct reload *reload = &service->reload;
    reload->again = reload->running;
    if (reload->running || service->server.stopping)
        return;
    *reload = (struct reload){ .job = { read_settings, finish_reload, .context = service } };
    reload->running =
        workers_submit(service->server.workers, LANE_RELOAD, &reload->job, &reload->err);
    if (reload->running)
        sd_notify(false, "RELOADING=1");
    else
        log_event(LOG_LEVEL_ERROR, "reload", "result=refused error=%s", reload->err.text);
}

static void on_stop_check(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct service *service = context;
    struct server *server = &service->server;
    bool busy = connections_close_idle(server->connections) || http_busy(service->http) ||
                workers_busy(server->workers);
    if (!busy || when_monotonic() >= service->stop_by)
        event_base_loopbreak(server->base);
}

static void begin_stop(struct service *service, int signal_number)
{
    log_event(LOG_LEVEL_INFO, "stopping", "signal=%s", signal_number == SIGINT ? "INT" : "TERM");
    sd_notify(false, "STOPPING=1");
    service->server.stopping = true;
    service->stop_by = when_monotonic() + STOP_SECONDS;
    listeners_close(service->listeners);
    service->listeners = NULL;
    filter_interrupt(service->server.filter);
    event_add(service->stop_check, &(struct timeval){ .tv_usec = 5000 });
}

static void on_signal(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct service *service = context;
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGHUP) {
        begin_reload(service);
    } else if (service->server.stopping) {
        service->stop_by = 0;
    } else {
        begin_stop(service, (int)received.ssi_signo);
    }
}

static void on_watchdog(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what, (void)context;
    sd_notify(false, "WATCHDOG=1");
}

/* Before any thread starts, so that all inherit the mask. */
static bool catch_signals(struct service *service, struct error *err)
{
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGHUP);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    service->signal_fd = signalfd(-1, &caught, SFD_NONBLOCK | SFD_CLOEXEC);
    return service->signal_fd >= 0 ||
           error_set(err, ERROR_UNAVAILABLE, "cannot catch signals: %s", strerror(errno));
}

static bool make_loop(struct service *service, struct error *err)
{
    struct server *server = &service->server;
    if (evthread_use_pthreads() != 0 || (server->base = event_base_new()) == NULL)
        return error_set(err, ERROR_UNAVAILABLE, "cannot make the event loop: %s", strerror(errno));
    server->connections = connections_new();
    server->intakes = intakes_new(server->base);
    service->signals =
        event_new(server->base, service->signal_fd, EV_READ | EV_PERSIST, on_signal, service);
    service->watchdog = event_new(server->base, -1, EV_PERSIST, on_watchdog, NULL);
    service->stop_check = event_new(server->base, -1, EV_PERSIST, on_stop_check, service);
    if (server->connections == NULL || server->intakes == NULL || service->signals == NULL ||
        service->watchdog == NULL || service->stop_check == NULL ||
        event_add(service->signals, NULL) != 0)
        return error_no_memory(err);

    uint64_t timeout = 0;
    if (sd_watchdog_enabled(false, &timeout) > 0)
        event_add(service->watchdog, &(struct timeval){ .tv_sec = timeout / 2 / MICROSECONDS,
                                                        .tv_usec = timeout / 2 % MICROSECONDS });
    return true;
}

static size_t scan_threads(const struct config *config)
{
    if (config->server.workers > 0)
        return (size_t)config->server.workers;
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? (size_t)CPU_COUNT(&usable) : 1;
}

static const struct route_table *const route_tables[] = { &api_routes, &rspamd_routes, NULL };

static bool start(struct service *service, const struct identity *identity, struct error *err)
{
    struct server *server = &service->server;
    const struct config *config = &server->config;
    return identity_make_folders(identity, config, err) &&
           (service->listeners = listeners_open(config, identity, err)) != NULL &&
           identity_assume(identity, err) && catch_signals(service, err) &&
           make_loop(service, err) && (server->filter = filter_open(config, NULL, err)) != NULL &&
           listeners_start(service->listeners, server, on_accept, service, err) &&
           (server->spool = spool_open(server->filter, config, err)) != NULL &&
           (server->workers = workers_new(server->base, scan_threads(config), err)) != NULL &&
           (service->http = http_start(server, service->listeners, route_tables, err)) != NULL;
}

/* Copes with a start that failed at any step. */
static void clean_up(struct service *service)
{
    struct server *server = &service->server;
    listeners_close(service->listeners);
    helper_stop();
    if (server->workers != NULL) {
        workers_drain(server->workers);
        /* One more turn sends the last answers. */
        event_base_loop(server->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    }
    connections_free(server->connections);
    intakes_flush(server->intakes);
    http_stop(service->http);
    intakes_free(server->intakes);
    workers_free(server->workers);
    spool_close(server->spool);
    filter_close(server->filter);

    event_release(service->signals);
    event_release(service->watchdog);
    event_release(service->stop_check);
    if (server->base != NULL)
        event_base_free(server->base);
    if (service->signal_fd >= 0)
        close(service->signal_fd);
}

bool service_run(const struct options *options, const struct config *config,
                 const struct identity *identity, struct error *err)
{
    struct service service = {
        .server = { .config = *config, .await_older = spool_await_older, .started = time(NULL) },
        .options = options,
        .signal_fd = -1
    };
    bool ok = start(&service, identity, err);
    if (ok) {
        downloads_sweep(config->server.state);
        if (identity->uid == 0)
            log_event(LOG_LEVEL_WARNING, "privileges", "warning=%s",
                      "running as root; set server.user");
        log_event(LOG_LEVEL_INFO, "ready", "version=%s state=%s uid=%u", CHAFFD_VERSION,
                  config->server.state, (unsigned)identity->uid);
        sd_notify(false, "READY=1");
        if (event_base_dispatch(service.server.base) != 0)
            ok = error_set(err, ERROR_UNAVAILABLE, "the event loop failed: %s", strerror(errno));
    }
    clean_up(&service);
    if (ok)
        log_event(LOG_LEVEL_INFO, "stopped", "version=%s", CHAFFD_VERSION);
    return ok;
}
