#include "daemon/http/transport/dispatch.h"

#include "base/text.h"
#include "base/when.h"
#include "daemon/dovecot/peer.h"
#include "daemon/http/transport/stages.h"

struct exchange *dispatch_begin(struct client *client, const char *target)
{
    size_t size = strlen(target) + 1;
    struct exchange *exchange = calloc(1, sizeof *exchange + size);
    if (exchange == NULL)
        return NULL;
    memcpy(exchange->target, target, size);
    exchange->client = client;
    exchange->request.shared = client->shared;
    exchange->request.attempts = &client->shared->attempts;
    exchange->request.server = client->shared->server;
    exchange->request.filter = client->shared->server->filter;
    /* Until somebody is identified, the role that can do least. */
    exchange->request.caller.role = ROLE_SCAN;
    exchange_locate(exchange); /* for the log, should the headers never come */
    return exchange;
}

static bool call_handler(struct exchange *exchange, struct error *err)
{
    struct request *request = &exchange->request;
    if (exchange->scan_timeout > 0 && when_monotonic() - exchange->began > exchange->scan_timeout)
        return error_set(err, ERROR_UNAVAILABLE, "not judged within server.scan_timeout");
    if (request->from_hook &&
        !peer_identify(request->filter, exchange->peer, &request->caller, err))
        return false;
    return exchange->route->handler(request, err);
}

static void run_request(void *context)
{
    struct exchange *exchange = context;
    struct error err;
    upload_flush(exchange);
    if (call_handler(exchange, &err))
        return;
    if (exchange->request.refusal != 0)
        exchange_refuse(exchange, exchange->request.refusal, err.text);
    else
        exchange_fail(exchange, &err);
}

static void request_done(void *context)
{
    struct exchange *exchange = context;
    exchange->stage = STAGE_REPLY;
    client_resume(exchange->client);
}

static bool run_message(struct submission *submission, struct error *err)
{
    return call_handler(submission->context, err);
}

static void message_done(void *context, const struct error *err)
{
    if (err != NULL)
        exchange_fail(context, err);
    request_done(context);
}

/* False if the reply is ready now. */
static bool hand_to_worker(struct exchange *exchange)
{
    const struct route *route = exchange->route;
    struct server *server = exchange->request.server;
    exchange->began = when_monotonic();
    if (route->flags & ROUTE_SCAN)
        exchange->scan_timeout = (double)server->config.server.scan_timeout;
    if (route->prepare != NULL && !route->prepare(&exchange->request))
        return false;
    if (route->lane == ON_LOOP) {
        run_request(exchange);
        return false;
    }

    if (route->payload == PAYLOAD_MESSAGE) {
        submission_finish(exchange->request.submission, &exchange->request.smtp);
        return true;
    }
    struct error err;
    exchange->job = (struct job){ run_request, request_done, exchange, .owner = exchange->owner };
    return workers_submit(server->workers, route->lane, &exchange->job, &err) ||
           exchange_fail(exchange, &err);
}

static bool send_reply(struct exchange *exchange)
{
    exchange->stage = STAGE_SENT;
    return response_send(exchange);
}

/* An answer before the end of the body closes the connection, and a client that is still sending
 * then sees a reset instead of the reason. So a refused body is read first, unless the client is
 * waiting for permission to send it, or it is very large. */
static bool should_refuse_at_once(const struct exchange *exchange)
{
    int64_t length;
    return exchange_header(exchange, MHD_HTTP_HEADER_EXPECT) != NULL ||
           text_to_int(span_of(exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_LENGTH)),
                       UPLOAD_MAX_DISCARDED + 1, INT64_MAX, &length);
}

static bool take_head(struct exchange *exchange, const char *method)
{
    exchange->client->shared->exchanges++;
    exchange->stage = STAGE_BODY;
    if (admission_check(exchange, method) && allowance_claim(exchange) &&
        upload_begin(exchange, run_message, message_done))
        return true;
    return !should_refuse_at_once(exchange) || send_reply(exchange);
}

/* It suspends only with bytes left over. With none, libmicrohttpd would go on to the next chunk,
 * and might close the connection under the worker. */
static bool take_body(struct exchange *exchange, const char *data, size_t *size)
{
    struct span bytes = { data, *size };
    if (exchange->failure_status == 0 && upload_add(exchange, &bytes)) {
        *size = bytes.len;
        if (bytes.len > 0)
            client_suspend(exchange->client);
        return true;
    }
    exchange->upload.discarded += *size;
    *size = 0;
    return exchange->upload.discarded <= UPLOAD_MAX_DISCARDED;
}

static bool take_end(struct exchange *exchange)
{
    if (exchange->failure_status != 0 || !upload_finish(exchange) || !hand_to_worker(exchange))
        return send_reply(exchange);
    exchange->stage = STAGE_WORK;
    client_suspend(exchange->client);
    return true;
}

bool dispatch_advance(struct exchange *exchange, const char *method, const char *data, size_t *size)
{
    if (exchange->client->suspended)
        return true;
    switch (exchange->stage) {
    case STAGE_HEAD:
        return take_head(exchange, method);
    case STAGE_BODY:
        return *size > 0 ? take_body(exchange, data, size) : take_end(exchange);
    case STAGE_REPLY:
        return send_reply(exchange);
    case STAGE_WORK:
    case STAGE_SENT:
        break;
    }
    return true;
}

void dispatch_end(struct exchange *exchange, bool completed)
{
    struct http_shared *shared = exchange->client->shared;
    if (!completed && exchange->stage != STAGE_SENT) {
        shared->server->counters.protocol_errors[CHANNEL_HTTP]++;
        response_log(exchange, 0, "the request was malformed, or the client left before its end");
    }
    if (exchange->stage != STAGE_HEAD)
        shared->exchanges--;
    upload_free(exchange);
    allowance_release(exchange);
    request_free(&exchange->request);
    buf_free(&exchange->allowed);
    free(exchange);
}
