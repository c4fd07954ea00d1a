#include "daemon/http/transport/exchange.h"

#include "base/text.h"

void client_suspend(struct client *client)
{
    if (!client->suspended)
        MHD_suspend_connection(client->connection);
    client->suspended = true;
}

void client_resume(struct client *client)
{
    if (!client->suspended)
        return;
    client->suspended = false;
    MHD_resume_connection(client->connection);
    event_active(client->wake, EV_READ, 0);
}

/* Proxies append to the header, or add another, so only the last address is the proxy's own word.
 */
static enum MHD_Result note_forwarded(void *last, enum MHD_ValueKind kind, const char *name,
                                      const char *value)
{
    (void)kind;
    if (span_is_fold(span_of(name), "X-Forwarded-For"))
        *(struct span *)last = span_trim(span_after_last(span_of(value), ','));
    return MHD_YES;
}

void exchange_locate(struct exchange *exchange)
{
    struct MHD_Connection *connection = exchange->client->connection;
    struct request *request = &exchange->request;
    const struct sockaddr *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    bool local = socket_is_local(peer);
    struct span forwarded = { 0 };
    request->confidential =
        local || MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION) != NULL;
    if (local)
        MHD_get_connection_values(connection, MHD_HEADER_KIND, note_forwarded, &forwarded);
    if (forwarded.len > 0 && socket_parse_ip(forwarded, &request->client))
        return;
    memcpy(&request->client, peer,
           peer->sa_family == AF_INET    ? sizeof(struct sockaddr_in)
           : peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6)
                                         : sizeof peer->sa_family);
}

const char *exchange_header(const struct exchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->client->connection, MHD_HEADER_KIND, name);
}

bool exchange_refuse(struct exchange *exchange, unsigned status, const char *text)
{
    if (exchange->failure_status == 0) {
        exchange->failure_status = status;
        text_copy_printable(exchange->failure.text, sizeof exchange->failure.text, span_of(text));
    }
    return false;
}

bool exchange_fail(struct exchange *exchange, const struct error *err)
{
    static const unsigned statuses[] = {
        [ERROR_INVALID] = MHD_HTTP_BAD_REQUEST,
        [ERROR_DENIED] = MHD_HTTP_FORBIDDEN,
        [ERROR_MISSING] = MHD_HTTP_NOT_FOUND,
        [ERROR_CONFLICT] = MHD_HTTP_CONFLICT,
        [ERROR_TOO_LARGE] = MHD_HTTP_CONTENT_TOO_LARGE,
        [ERROR_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [ERROR_DAMAGED] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    };
    return exchange_refuse(exchange, statuses[err->kind], err->text);
}
