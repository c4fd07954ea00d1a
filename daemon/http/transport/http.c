#include "daemon/http/transport/http.h"

#include <stdlib.h>

#include "base/log.h"
#include "daemon/http/api/handlers.h"
#include "daemon/http/transport/endpoint.h"

struct http {
    struct http_shared shared;
    struct endpoint *endpoints[LISTENER_KIND_COUNT];
    /* A reload gives new connections a new endpoint, and with it the certificate as it is now.
     * Those from before stay with the old one. */
    struct retired {
        struct endpoint *endpoint;
        struct retired *next;
    } * retired;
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

struct http *http_start(struct server *server, const struct listeners *listeners, struct error *err)
{
    struct http *http = calloc(1, sizeof *http);
    if (http == NULL) {
        (void)error_no_memory(err);
        return NULL;
    }
    http->shared.server = server;
    static const enum listener_kind kinds[] = { LISTENER_HTTP, LISTENER_CONTROL, LISTENER_HOOK };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        http->endpoints[kinds[i]] = endpoint_new(&http->shared, kinds[i], err);
        if (http->endpoints[kinds[i]] == NULL) {
            http_stop(http);
            return NULL;
        }
    }
    listeners_name_public(listeners, LISTENER_HTTP, http->public_address);
    note_transport(http);
    downloads_sweep(server->config.server.state);
    return http;
}

bool http_check_config(const struct config *config, struct error *err)
{
    struct server server = { .config = *config, .base = event_base_new() };
    if (server.base == NULL)
        return error_no_memory(err);
    struct http_shared shared = { .server = &server };
    struct endpoint *trial = endpoint_new(&shared, LISTENER_HTTP, err);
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
    for (struct retired **link = &http->retired, *old; (old = *link) != NULL;) {
        if (even_in_use || endpoint_is_empty(old->endpoint)) {
            *link = old->next;
            endpoint_free(old->endpoint);
            free(old);
        } else {
            link = &old->next;
        }
    }
}

static bool renew_endpoint(struct http *http, struct error *err)
{
    struct retired *old = malloc(sizeof *old);
    if (old == NULL)
        return error_no_memory(err);
    struct endpoint *fresh = endpoint_new(&http->shared, LISTENER_HTTP, err);
    if (fresh == NULL) {
        free(old);
        return false;
    }
    *old = (struct retired){ http->endpoints[LISTENER_HTTP], http->retired };
    http->retired = old;
    http->endpoints[LISTENER_HTTP] = fresh;
    return true;
}

void http_reload(struct http *http)
{
    if (http->tls || http->shared.server->config.http.tls_certificate[0] != '\0') {
        struct error err;
        if (renew_endpoint(http, &err))
            note_transport(http);
        else
            log_event(LOG_LEVEL_ERROR, "tls_unchanged", "error=%s", err.text);
    }
    free_retired(http, false);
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
    for (size_t i = 0; i < LISTENER_KIND_COUNT; i++)
        endpoint_free(http->endpoints[i]);
    free(http);
}
