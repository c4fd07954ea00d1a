#include "daemon/http/transport/http.h"

#include "base/array.h"
#include "base/log.h"
#include "daemon/http/transport/endpoint.h"

struct http {
    struct http_shared shared;
    struct endpoint *endpoints[LISTENER_KIND_COUNT];
    /* A reload gives new connections a new endpoint, and with it the certificate as it is now.
     * Those from before stay with the old one. */
    ARRAY_OF(struct endpoint *) retired;
    bool tls;
    char public_address[SOCKET_NAME_SIZE]; /* empty if only this host can connect */
};

static void note_transport(struct http *http)
{
    http->tls = http->shared.server->config.http.tls_certificate[0] != '\0';
    if (!http->tls && http->public_address[0] != '\0')
        log_event(LOG_LEVEL_WARNING, "http_without_tls", "address=%s advice=%s",
                  http->public_address,
                  "tokens and mail cross the network in the clear; set http.tls_certificate and "
                  "http.tls_key, or listen on loopback behind a proxy");
}

/* Only the HTTP listener speaks TLS. */
static struct endpoint *first_endpoint(struct http_shared *shared, enum listener_kind kind,
                                       struct error *err)
{
    struct tls_files tls = { 0 };
    bool ok = kind != LISTENER_HTTP || tls_files_read(&tls, &shared->server->config.http, err);
    struct endpoint *endpoint = ok ? endpoint_new(shared, kind, &tls, err) : NULL;
    tls_files_free(&tls);
    return endpoint;
}

struct http *http_start(struct server *server, const struct listeners *listeners,
                        const struct route_table *const *tables, struct error *err)
{
    struct http *http = or_no_memory(calloc(1, sizeof *http), err);
    if (http == NULL)
        return NULL;
    http->shared.server = server;
    http->shared.tables = tables;
    http->shared.allowances = MAP_OF(struct allowance, owner);
    pthread_mutex_init(&http->shared.attempts.lock, NULL);
    static const enum listener_kind kinds[] = { LISTENER_HTTP, LISTENER_CONTROL, LISTENER_HOOK };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        http->endpoints[kinds[i]] = first_endpoint(&http->shared, kinds[i], err);
        if (http->endpoints[kinds[i]] == NULL) {
            http_stop(http);
            return NULL;
        }
    }
    listeners_name_public(listeners, LISTENER_HTTP, http->public_address);
    note_transport(http);
    return http;
}

bool http_check_config(const struct config *config, struct error *err)
{
    struct server server = { .config = *config, .base = event_base_new() };
    if (server.base == NULL)
        return error_no_memory(err);
    struct http_shared shared = { .server = &server };
    struct endpoint *trial = first_endpoint(&shared, LISTENER_HTTP, err);
    bool ok = trial != NULL;
    endpoint_free(trial);
    event_base_free(server.base);
    return ok;
}

void http_accept(struct http *http, const struct accepted *accepted)
{
    endpoint_accept(http->endpoints[accepted->kind], accepted);
}

static void free_retired(struct http *http, bool even_in_use)
{
    struct endpoint **retired = http->retired.items;
    for (size_t i = http->retired.count; i-- > 0;)
        if (even_in_use || endpoint_is_empty(retired[i])) {
            endpoint_free(retired[i]);
            retired[i] = retired[--http->retired.count];
        }
}

bool http_reload(struct http *http, struct tls_files *tls, struct error *err)
{
    free_retired(http, false);
    if (!http->tls && !tls->enabled)
        return true;
    struct endpoint *fresh = endpoint_new(&http->shared, LISTENER_HTTP, tls, err);
    if (fresh == NULL)
        return false;
    if (!array_add(&http->retired, http->endpoints[LISTENER_HTTP])) {
        endpoint_free(fresh);
        return error_no_memory(err);
    }
    http->endpoints[LISTENER_HTTP] = fresh;
    note_transport(http);
    return true;
}

bool http_busy(const struct http *http)
{
    return http->shared.exchanges > 0;
}

void http_stop(struct http *http)
{
    if (http == NULL)
        return;
    free_retired(http, true);
    array_free(&http->retired);
    for (size_t i = 0; i < LISTENER_KIND_COUNT; i++)
        endpoint_free(http->endpoints[i]);
    map_free(&http->shared.allowances);
    free(http);
}
