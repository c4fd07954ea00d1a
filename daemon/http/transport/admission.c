#include "daemon/http/transport/stages.h"

#include <errno.h>

#include "base/when.h"

static bool find_route(struct exchange *exchange, const char *method)
{
    exchange->route =
        route_find(exchange->client->shared->tables, method, exchange->target, &exchange->allowed);
    if (exchange->route != NULL)
        return true;
    if (exchange->allowed.len > 0)
        return exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
                               "this route takes another method; see the Allow header");
    return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, "no such route; see /v1/openapi.json");
}

/* Tokens come in headers alone. A URL ends up in logs, and a browser would send a cookie on any
 * site's behalf. */
static const char *find_secret(const struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *value = exchange_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (span_starts_fold(span_of(value), scheme))
        return value + strlen(scheme);
    const struct dialect *dialect = exchange->route->dialect;
    return dialect != NULL ? exchange_header(exchange, dialect->token_header) : NULL;
}

static bool authenticate(struct exchange *exchange, struct span secret)
{
    char copy[TOKEN_SECRET_SIZE] = "";
    if (secret.len > 0 && secret.len < sizeof copy)
        memcpy(copy, secret.data, secret.len);
    if (filter_authenticate(exchange->request.filter, copy, &exchange->request.caller))
        return true;

    /* Only failures are limited, so nobody can lock out the holder of a good token. */
    struct client *client = exchange->client;
    client->shared->failed_sign_ins++;
    exchange->request.retry_after = THROTTLE_INTERVAL;
    if (!throttle_take(&client->shared->sign_ins, (struct sockaddr *)&exchange->request.client,
                       when_monotonic()))
        return exchange_refuse(exchange, MHD_HTTP_TOO_MANY_REQUESTS,
                               "too many failed sign-ins from this address");
    return exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                           "the token is unknown, revoked or expired");
}

/* A web page must not get in this way. Browsers send Origin with every POST, and MTAs never do. */
static bool may_be_anonymous(const struct exchange *exchange)
{
    return exchange->route->flags & ROUTE_ANONYMOUS &&
           exchange->request.server->config.rspamd.anonymous_scan &&
           exchange_header(exchange, MHD_HTTP_HEADER_ORIGIN) == NULL;
}

static bool identify_by_token(struct exchange *exchange)
{
    const char *secret = find_secret(exchange);
    if (secret != NULL)
        return authenticate(exchange, span_trim(span_of(secret)));
    if (!may_be_anonymous(exchange))
        return exchange_refuse(exchange, MHD_HTTP_UNAUTHORIZED,
                               "send a token, as \"Authorization: Bearer TOKEN\"");
    exchange->request.caller.role = ROLE_SCAN;
    exchange->request.anonymous = true;
    return true;
}

/* The worker turns the uid into a caller, since that may take a look-up. */
static bool note_peer(struct exchange *exchange)
{
    if (!(exchange->route->flags & ROUTE_HOOK))
        return exchange_refuse(exchange, MHD_HTTP_FORBIDDEN,
                               "hook.socket takes only checks and feedback");
    struct ucred peer;
    socklen_t len = sizeof peer;
    if (getsockopt(exchange->client->fd, SOL_SOCKET, SO_PEERCRED, &peer, &len) != 0)
        return exchange_refuse(exchange, MHD_HTTP_FORBIDDEN, strerror(errno));
    exchange->peer = peer.uid;
    exchange->request.from_hook = true;
    return true;
}

static bool authorize(struct exchange *exchange)
{
    struct caller *caller = &exchange->request.caller;
    if (exchange->route->roles == ANYONE)
        return true;
    if (exchange->client->listener == LISTENER_HOOK)
        return note_peer(exchange);
    if (exchange->client->listener == LISTENER_CONTROL)
        caller->role = ROLE_ADMIN;
    else if (!identify_by_token(exchange))
        return false;

    struct error err;
    if (exchange->route->roles & ROLE_BIT(caller->role))
        return true;
    error_format(&err, ERROR_DENIED, "a token of the role %s may not use this route",
                 role_names[caller->role]);
    return exchange_fail(exchange, &err);
}

static enum MHD_Result read_header(void *context, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    struct exchange *exchange = context;
    exchange->route->dialect->read_header(&exchange->request.smtp, span_of(name), span_of(value));
    return MHD_YES;
}

static void read_smtp_parameters(struct smtp_info *smtp, const struct params *params)
{
    static const enum param fields[] = {
        [SMTP_CLIENT_ADDRESS] = PARAM_CLIENT,
        [SMTP_CLIENT_NAME] = PARAM_CLIENT_NAME,
        [SMTP_HELO] = PARAM_HELO,
        [SMTP_MAIL_FROM] = PARAM_FROM,
        [SMTP_QUEUE_ID] = PARAM_QUEUE_ID,
    };
    for (enum smtp_field field = 0; field < COUNT_OF(fields); field++)
        smtp_info_set(smtp, field, span_of(params->of[fields[field]].text));
    smtp_info_set_user(smtp, span_of(params->of[PARAM_USER].text));
    for (size_t i = 0; i < params->recipients.count; i++)
        smtp_info_add_recipient(smtp, span_of(params->recipients.items[i]));
}

static bool read_parameters(struct exchange *exchange, char *query)
{
    const struct route *route = exchange->route;
    struct params *params = &exchange->request.params;
    struct error err;
    /* Links and probes bring all sorts of queries to the routes that are open to anyone. */
    if (route->roles == ANYONE)
        return true;
    if (!route_read_path(route, exchange->target, params, &err) ||
        !params_read_query(params, route->query, query, &err))
        return exchange_fail(exchange, &err);
    if (route->dialect != NULL)
        MHD_get_connection_values(exchange->client->connection, MHD_HEADER_KIND, read_header,
                                  exchange);
    else if (route->payload == PAYLOAD_MESSAGE)
        read_smtp_parameters(&exchange->request.smtp, params);
    return true;
}

bool admission_check(struct exchange *exchange, const char *method)
{
    char *query = strchrnul(exchange->target, '?');
    if (*query == '?')
        *query++ = '\0';
    exchange->request.path = exchange->target;
    exchange_locate(exchange);
    return find_route(exchange, method) && authorize(exchange) && read_parameters(exchange, query);
}
