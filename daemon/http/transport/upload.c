#include "daemon/http/transport/stages.h"

#include "daemon/http/bulk.h"
#include "daemon/http/transport/decoder.h"

static bool begin_decoder(struct exchange *exchange)
{
    const char *encoding = exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (encoding == NULL && exchange->route->dialect != NULL)
        encoding = exchange_header(exchange, exchange->route->dialect->encoding_header);
    struct span name = span_trim(span_of(encoding));
    if (name.len == 0 || span_is_fold(name, "identity"))
        return true;
    /* rspamc compresses even the empty body of a request that has none. */
    bool empty = exchange->route->payload == PAYLOAD_NONE && exchange->route->dialect != NULL;
    if (!span_is_fold(name, "zstd") || (exchange->route->payload != PAYLOAD_MESSAGE && !empty))
        return exchange_refuse(exchange, MHD_HTTP_BAD_REQUEST,
                               "only a single message may be compressed, with zstd");

    if (!allowance_claim_decoder(exchange))
        return false;
    exchange->upload.decoder = decoder_new();
    if (exchange->upload.decoder != NULL)
        return true;
    allowance_release_decoder(exchange);
    return exchange_refuse(exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "out of memory");
}

static void end_decoder(struct exchange *exchange)
{
    if (exchange->upload.decoder != NULL)
        allowance_release_decoder(exchange);
    decoder_free(exchange->upload.decoder);
    exchange->upload.decoder = NULL;
}

static void resume(void *context)
{
    struct exchange *exchange = context;
    exchange->upload.paused = false;
    if (exchange->stage == STAGE_BODY)
        client_resume(exchange->client);
}

static bool begin_message(struct exchange *exchange, submission_task_fn *task,
                          submission_done_fn *done)
{
    struct request *request = &exchange->request;
    if (exchange->route->flags & ROUTE_EDITS)
        header_edits_begin(&request->edits, &request->server->config.policy);
    request->submission = submission_new(&(struct submission){
        request->server, route_channel(exchange->route), exchange->route->lane, task, resume, done,
        exchange, exchange->owner, .from_hook = request->from_hook, .label = exchange->route->label,
        .at_delivery = request_number(request, PARAM_DELIVERY),
        .feedback = { .source = (enum source)request_number(request, PARAM_SOURCE),
                      .if_junked = request_number(request, PARAM_IF_JUNKED),
                      .batch = request_number(request, PARAM_BATCH),
                      .scan_id = request_text(request, PARAM_ID) } });
    return request->submission != NULL;
}

static bool begin_payload(struct exchange *exchange, submission_task_fn *task,
                          submission_done_fn *done, struct error *err)
{
    struct request *request = &exchange->request;
    if (exchange->route->payload == PAYLOAD_MESSAGE) {
        struct span type = span_of(exchange_header(exchange, MHD_HTTP_HEADER_CONTENT_TYPE));
        if (span_starts_fold(type, MHD_HTTP_POST_ENCODING_MULTIPART_FORMDATA))
            return error_set(err, ERROR_INVALID, "send the raw message as the body, not a form");
        return begin_message(exchange, task, done) || error_no_memory(err);
    }
    if (exchange->route->payload != PAYLOAD_BULK)
        return true;
    request->bulk = bulk_new(request->filter);
    return request->bulk != NULL || error_no_memory(err);
}

bool upload_begin(struct exchange *exchange, submission_task_fn *task, submission_done_fn *done)
{
    struct error err;
    return begin_decoder(exchange) &&
           (begin_payload(exchange, task, done, &err) || exchange_fail(exchange, &err));
}

static bool add_to_submission(void *context, struct span bytes)
{
    struct exchange *exchange = context;
    if (exchange->route->flags & ROUTE_EDITS)
        header_edits_feed(&exchange->request.edits, bytes);
    if (!submission_add(exchange->request.submission, bytes))
        exchange->upload.paused = true;
    return !exchange->upload.paused;
}

static bool add_message(struct exchange *exchange, struct span *bytes, struct error *err)
{
    struct upload *upload = &exchange->upload;
    if (upload->paused)
        return true;
    if (upload->decoder != NULL)
        return decoder_feed(upload->decoder, bytes, add_to_submission, exchange, err);
    add_to_submission(exchange, *bytes);
    bytes->len = 0;
    return true;
}

static bool keep(struct upload *upload, struct span *bytes, struct error *err)
{
    buf_add(&upload->bytes, bytes->data, bytes->len);
    bytes->len = 0;
    return !upload->bytes.failed || error_no_memory(err);
}

void upload_flush(void *context)
{
    struct exchange *exchange = context;
    if (exchange->request.bulk == NULL)
        return;
    bulk_feed(exchange->request.bulk, buf_span(&exchange->upload.bytes));
    buf_clear(&exchange->upload.bytes);
}

static bool add_bulk(struct exchange *exchange, struct span *bytes, struct error *err)
{
    if (exchange->upload.bytes.len < INTAKE_BATCH)
        return keep(&exchange->upload, bytes, err);
    exchange->job = (struct job){ .run = upload_flush, .done = resume, .context = exchange };
    return workers_submit(exchange->request.server->workers, exchange->route->lane, &exchange->job,
                          err);
}

static bool note_any(void *context, struct span bytes)
{
    *(bool *)context |= bytes.len > 0;
    return false;
}

static bool unpacks_to_nothing(struct upload *upload, struct span *bytes)
{
    bool any = false;
    return upload->decoder != NULL &&
           decoder_feed(upload->decoder, bytes, note_any, &any, &(struct error){ 0 }) && !any;
}

static bool add_payload(struct exchange *exchange, struct span *bytes, struct error *err)
{
    switch (exchange->route->payload) {
    case PAYLOAD_MESSAGE:
        return add_message(exchange, bytes, err);
    case PAYLOAD_BULK:
        return add_bulk(exchange, bytes, err);
    case PAYLOAD_JSON:
        if (exchange->upload.bytes.len + bytes->len > UPLOAD_MAX_JSON)
            return error_set(err, ERROR_TOO_LARGE, "a JSON body holds at most %d bytes",
                             UPLOAD_MAX_JSON);
        return keep(&exchange->upload, bytes, err);
    case PAYLOAD_NONE:
        if (unpacks_to_nothing(&exchange->upload, bytes))
            return true;
        break;
    }
    /* It is refused, not ignored, since the client may have put a dry_run there. */
    return error_set(err, ERROR_INVALID,
                     "this route takes no body; its parameters go in the query");
}

bool upload_add(struct exchange *exchange, struct span *bytes)
{
    struct error err;
    return add_payload(exchange, bytes, &err) || exchange_fail(exchange, &err);
}

static bool read_json(struct exchange *exchange, struct error *err)
{
    struct upload *upload = &exchange->upload;
    struct span text = buf_span(&upload->bytes);
    if (span_starts_fold(text, "\xef\xbb\xbf"))
        span_take(&text, 3);
    if (span_trim(text).len == 0)
        return true;
    json_error_t why;
    upload->json = json_loadb(text.data, text.len, JSON_REJECT_DUPLICATES, &why);
    /* Jansson goes on to quote the body, which may hold a password, and errors are logged. */
    if (upload->json == NULL)
        return error_set(err, ERROR_INVALID, "the body is not JSON: %.*s, at byte %d",
                         (int)span_search(span_of(why.text), LITERAL(" near ")), why.text,
                         why.position);
    return params_read_json(&exchange->request.params, exchange->route->members, upload->json, err);
}

bool upload_finish(struct exchange *exchange)
{
    struct upload *upload = &exchange->upload;
    const struct request *request = &exchange->request;
    struct error err;
    bool ok = (upload->decoder == NULL || decoder_finish(upload->decoder, &err)) &&
              (exchange->route->payload != PAYLOAD_JSON || read_json(exchange, &err)) &&
              params_require(&request->params, exchange->route->required, &err);
    end_decoder(exchange);
    return ok || exchange_fail(exchange, &err);
}

void upload_free(struct exchange *exchange)
{
    end_decoder(exchange);
    json_decref(exchange->upload.json);
    buf_free(&exchange->upload.bytes);
}
