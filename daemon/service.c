#include "daemon/service.h"

#include <errno.h>
#include <event2/thread.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <systemd/sd-daemon.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/core/connection.h"
#include "daemon/core/intake.h"
#include "daemon/dovecot/spool.h"
#include "daemon/http/transport/http.h"
#include "daemon/milter/milter.h"
#include "daemon/spamd/spamd.h"

#define STOP_SECONDS 10 /* for clients to finish what they have begun */
#define MICROSECONDS 1000000

struct service {
    struct server server;
    const struct options *options;
    struct listeners *listeners;
    struct http *http;
    int signal_fd;
    struct event *signals, *watchdog, *stop_check;
    double stop_by;
};

static void on_accept(void *context, const struct accepted *accepted)
{
    struct service *service = context;
    if (accepted->kind == LISTENER_MILTER)
        milter_accept(&service->server, accepted);
    else if (accepted->kind == LISTENER_SPAMD)
        spamd_accept(&service->server, accepted);
    else
        http_accept(service->http, accepted);
}

static void note_fixed_key(void *context, const struct config_setting *setting)
{
    struct buf *keys = context;
    buf_printf(keys, "%s%s", keys->len > 0 ? "," : "", setting->key);
}

static bool replace_config(struct service *service, struct buf *fixed_keys, struct error *err)
{
    struct server *server = &service->server;
    struct config next;
    if (!options_load(service->options, &next, err))
        return false;
    config_keep_fixed(&next, &server->config, note_fixed_key, fixed_keys);
    if (!filter_reconfigure(server->filter, &next, err))
        return false;
    server->config = next;
    http_reload(service->http);
    return true;
}

static void reload(struct service *service)
{
    struct buf fixed_keys = { 0 };
    struct error err;
    sd_notify(false, "RELOADING=1");
    if (!replace_config(service, &fixed_keys, &err))
        log_event(LOG_LEVEL_ERROR, "reload", "result=refused error=%s", err.text);
    else if (fixed_keys.len > 0)
        log_event(LOG_LEVEL_WARNING, "reload", "result=ok needs_restart=%s", buf_text(&fixed_keys));
    else
        log_event(LOG_LEVEL_INFO, "reload", "result=%s", "ok");
    sd_notify(false, "READY=1");
    buf_free(&fixed_keys);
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
    log_event(LOG_LEVEL_INFO, "stopping", "signal=%s", sigabbrev_np(signal_number));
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
        if (!service->server.stopping)
            reload(service);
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
           (service->http = http_start(server, service->listeners, err)) != NULL;
}

/* Copes with a start that failed at any step. */
static void clean_up(struct service *service)
{
    struct server *server = &service->server;
    listeners_close(service->listeners);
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
    if (server->spool != NULL)
        spool_close(server->spool);
    if (server->filter != NULL)
        filter_close(server->filter);

    struct event *events[] = { service->signals, service->watchdog, service->stop_check };
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i] != NULL)
            event_free(events[i]);
    if (server->base != NULL)
        event_base_free(server->base);
    if (service->signal_fd >= 0)
        close(service->signal_fd);
}

bool service_run(const struct options *options, const struct config *config,
                 const struct identity *identity, struct error *err)
{
    struct service service = { .server = { .config = *config, .started = time(NULL) },
                               .options = options,
                               .signal_fd = -1 };
    bool ok = start(&service, identity, err);
    if (ok) {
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
