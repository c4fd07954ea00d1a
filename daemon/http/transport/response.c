#include "daemon/http/transport/stages.h"

#include <netdb.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/core/listeners.h"
#include "daemon/web/assets.h"

#define FILE_BLOCK (64 << 10)
#define LOG_BURST 100
#define LOG_INTERVAL 0.1 /* seconds */

static const char *name_client(const struct exchange *exchange, char host[NI_MAXHOST])
{
    const struct client *client = exchange->client;
    const struct sockaddr *address = (const struct sockaddr *)&exchange->request.client;
    if (address->sa_family != AF_INET && address->sa_family != AF_INET6)
        return listener_names[client->listener];
    socklen_t len =
        address->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    return getnameinfo(address, len, host, NI_MAXHOST, NULL, 0, NI_NUMERICHOST) == 0 ? host : "";
}

/* It names the route and never the target, in which a client may have put a token. */
void response_log(const struct exchange *exchange, unsigned status, const char *error)
{
    if (!rate_limit_take(&exchange->client->shared->log_lines, LOG_BURST, LOG_INTERVAL,
                         when_monotonic()))
        return;
    enum log_level level = status >= MHD_HTTP_INTERNAL_SERVER_ERROR ? LOG_LEVEL_ERROR
                           : status == MHD_HTTP_UNAUTHORIZED        ? LOG_LEVEL_WARNING
                                                                    : LOG_LEVEL_INFO;
    char host[NI_MAXHOST];
    log_event(level, "http_error", "client=%s route=%s status=%u error=%s",
              name_client(exchange, host), exchange->route != NULL ? exchange->route->path : NULL,
              status, error);
}

static void reply_with_failure(struct exchange *exchange)
{
    struct request *request = &exchange->request;
    const struct route *route = exchange->route;
    unsigned status = exchange->failure_status;
    json_t *answer = json_pack("{s:s}", "error", exchange->failure.text);
    if (route != NULL && route->flags & ROUTE_SCAN) {
        bool busy = status == MHD_HTTP_SERVICE_UNAVAILABLE;
        request->server->counters.unjudged[route_channel(route)] += busy;
        if (route->dialect != NULL)
            route->dialect->add_fallback(request, busy, answer);
    }
    struct error err;
    reply_free(&request->reply);
    if (!reply_json(request, answer, &err))
        request->reply.constant = span_of("{\"error\":\"out of memory\"}\n");
    request->reply.status = status;
    if (status != MHD_HTTP_TOO_MANY_REQUESTS)
        response_log(exchange, status, exchange->failure.text);
}

static ssize_t read_file(void *file, uint64_t offset, char *out, size_t size)
{
    ssize_t got = pread(fileno(file), out, size, (off_t)offset);
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Not by descriptor, which libmicrohttpd would close on this thread: see request_free(). */
static struct MHD_Response *wrap_file(FILE *file)
{
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return NULL;
    return MHD_create_response_from_callback((uint64_t)status.st_size, FILE_BLOCK, read_file, file,
                                             NULL);
}

static void write_next_part(void *context)
{
    struct exchange *exchange = context;
    struct reply *reply = &exchange->request.reply;
    struct error err;
    exchange->sent = 0;
    if (!report_export_next(reply->export, &reply->text, &err))
        exchange_fail(exchange, &err);
}

static void send_next_part(void *context)
{
    client_resume(((struct exchange *)context)->client);
}

/* A part is made only when the client has taken the one before, so one who does not read holds
 * neither a thread nor much memory. A failure cuts the reply off without its last chunk. */
static ssize_t read_export(void *context, uint64_t offset, char *out, size_t size)
{
    (void)offset;
    struct exchange *exchange = context;
    if (exchange->client->suspended)
        return 0;
    struct span rest = buf_span(&exchange->request.reply.text);
    if (exchange->failure_status != 0) {
        response_log(exchange, exchange->failure_status, exchange->failure.text);
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (rest.len == 0)
        return MHD_CONTENT_READER_END_OF_STREAM;
    span_take(&rest, exchange->sent);
    struct span block = span_take(&rest, size);
    if (block.len > 0) {
        memcpy(out, block.data, block.len);
        exchange->sent += block.len;
        return (ssize_t)block.len;
    }
    exchange->job =
        (struct job){ write_next_part, send_next_part, exchange, .owner = exchange->owner };
    if (!workers_submit(exchange->request.server->workers, exchange->route->lane, &exchange->job,
                        &(struct error){ 0 }))
        return MHD_CONTENT_READER_END_WITH_ERROR;
    client_suspend(exchange->client);
    return 0;
}

/* The reply outlives the response: it is freed when the request has ended. */
static struct MHD_Response *wrap_body(struct exchange *exchange)
{
    const struct reply *reply = &exchange->request.reply;
    if (reply->export != NULL)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, FILE_BLOCK, read_export,
                                                 exchange, NULL);
    if (reply->file != NULL)
        return wrap_file(reply->file);
    struct span body = reply->constant.data != NULL ? reply->constant : buf_span(&reply->text);
    return MHD_create_response_from_iovec(&(struct MHD_IoVec){ body.data, body.len }, 1, NULL,
                                          NULL);
}

static void add_headers(struct MHD_Response *response, struct exchange *exchange, unsigned status)
{
    const bool throttled = status == MHD_HTTP_TOO_MANY_REQUESTS;
    char retry_after[sizeof "4294967295"];
    snprintf(retry_after, sizeof retry_after, "%u", exchange->request.retry_after);
    const bool page = exchange->route == &asset_route;
    const struct {
        bool applies;
        const char *name, *value;
    } headers[] = {
        { true, MHD_HTTP_HEADER_CONTENT_TYPE, exchange->request.reply.content_type },
        { true, MHD_HTTP_HEADER_CACHE_CONTROL, page ? "no-cache" : "no-store" },
        { true, "X-Content-Type-Options", "nosniff" },
        { true, "Content-Security-Policy",
          page ? WEB_CONTENT_SECURITY_POLICY : "default-src 'none'; frame-ancestors 'none'" },
        { page, "Referrer-Policy", "no-referrer" },
        { page, "Cross-Origin-Opener-Policy", "same-origin" },
        { status == MHD_HTTP_UNAUTHORIZED, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer" },
        { status == MHD_HTTP_METHOD_NOT_ALLOWED, MHD_HTTP_HEADER_ALLOW,
          exchange->allowed.len > 0 ? buf_text(&exchange->allowed) : "" },
        { status == MHD_HTTP_SERVICE_UNAVAILABLE, MHD_HTTP_HEADER_RETRY_AFTER, "1" },
        { throttled, MHD_HTTP_HEADER_RETRY_AFTER, retry_after },
        { throttled || exchange->request.server->stopping, MHD_HTTP_HEADER_CONNECTION, "close" },
    };
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        if (headers[i].applies)
            MHD_add_response_header(response, headers[i].name, headers[i].value);
}

bool response_send(struct exchange *exchange)
{
    struct reply *reply = &exchange->request.reply;
    if (exchange->failure_status != 0)
        reply_with_failure(exchange);
    unsigned status = reply->status != 0 ? reply->status : MHD_HTTP_OK;
    exchange->client->shared->replies[status / 100]++;

    struct MHD_Response *response = wrap_body(exchange);
    if (response == NULL)
        return false;
    add_headers(response, exchange, status);
    bool queued = MHD_queue_response(exchange->client->connection, status, response) == MHD_YES;
    MHD_destroy_response(response);
    return queued;
}
