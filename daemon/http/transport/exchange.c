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

const struct sockaddr *client_address(const struct client *client)
{
    return MHD_get_connection_info(client->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
        ->client_addr;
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
