#include "daemon/spamd/spamd.h"

#include "base/log.h"
#include "daemon/core/submission.h"
#include "daemon/spamd/reply.h"

#define HEAD_SECONDS 30
#define SILENCE_SECONDS 60 /* within the message */

struct client {
    struct server *server;
    struct connection *connection;
    struct spamd_request request;
    struct submission *submission;
    struct buf output;
    int64_t received;
    bool paused, waiting;
};

/* Sends the output, then `tail`. That lies in the submission, which then lasts to the close. */
static void reply(struct client *client, struct span tail)
{
    if (!client->output.failed)
        connection_send(client->connection, buf_span(&client->output), tail);
    buf_free(&client->output);
    if (tail.len == 0) {
        submission_free(client->submission);
        client->submission = NULL;
    }
    connection_finish(client->connection, true);
}

static void reply_error(struct client *client, const struct error *err)
{
    spamd_reply_error(&client->output, &client->request, err);
    reply(client, span_of(NULL));
}

static void refuse(struct client *client, const struct error *err)
{
    client->server->counters.protocol_errors[CHANNEL_SPAMD]++;
    log_event(LOG_LEVEL_WARNING, "protocol", "via=spamd peer=%s error=%s",
              connection_peer(client->connection), err->text);
    reply_error(client, err);
}

/* Exim defers mail on an error, which shadow mode must not cause, so it gets an empty verdict. When
 * spamc wants the message back, an error is harmless: it prints its own copy. */
static void reply_unjudged(struct client *client, const struct error *err)
{
    const struct spamd_request *request = &client->request;
    const struct config_policy *policy = &client->server->config.policy;
    bool passes = policy->shadow && !spamd_reply_needs_message(request);
    submission_note_unjudged(client->server, CHANNEL_SPAMD, &request->smtp,
                             passes ? "accept" : "error", err->text);
    if (passes)
        spamd_reply_verdict(&client->output, request, &(struct scan_result){ .shadow = true },
                            policy, span_of(NULL));
    else
        spamd_reply_error(&client->output, request, err);
    reply(client, span_of(NULL));
}

static void on_done(void *context, const struct error *err)
{
    struct client *client = context;
    const struct spamd_request *request = &client->request;
    if (err != NULL && request->verb != SPAMD_TELL) {
        reply_unjudged(client, err);
        return;
    }
    if (err != NULL) {
        log_event(LOG_LEVEL_WARNING, "tell", "result=refused error=%s", err->text);
        reply_error(client, err);
        return;
    }
    struct span tail = { 0 };
    const struct submission *submission = client->submission;
    if (request->verb == SPAMD_TELL)
        spamd_reply_tell(&client->output, submission->feedback.messages.items[0].result.outcome);
    else
        tail = spamd_reply_verdict(
            &client->output, request, &submission->scan, &client->server->config.policy,
            submission->keep ? intake_kept(submission->intake) : span_of(NULL));
    reply(client, tail);
}

static void on_resume(void *context)
{
    struct client *client = context;
    client->paused = false;
    connection_resume(client->connection);
}

static bool begin_message(struct client *client, struct error *err)
{
    const struct spamd_request *request = &client->request;
    const struct config_spamd *config = &client->server->config.spamd;
    bool tell = request->verb == SPAMD_TELL;
    /* On a unix socket, the file mode says who may connect. */
    if (tell && !connection_is_local(client->connection) && !config->allow_tell)
        return error_set(err, ERROR_DENIED, "TELL over TCP needs the setting spamd.allow_tell");
    client->submission = submission_new(&(struct submission){
        .server = client->server,
        .channel = CHANNEL_SPAMD,
        .lane = tell ? LANE_FEEDBACK : LANE_SCAN,
        .task = tell ? submission_learn : submission_scan,
        .resume = on_resume,
        .done = on_done,
        .context = client,
        .keep = spamd_reply_needs_message(request),
        .from_mta = config->from_mta,
        .label = request->label,
    });
    return client->submission != NULL || error_no_memory(err);
}

static void end_message(struct client *client)
{
    client->waiting = true;
    connection_set_state(client->connection, CONNECTION_WORKING);
    connection_set_timer(client->connection, client->server->config.server.scan_timeout);
    submission_finish(client->submission, &client->request.smtp);
}

static void read_message(struct client *client, struct span bytes)
{
    const struct spamd_request *request = &client->request;
    if (request->has_length && (int64_t)bytes.len > request->length - client->received)
        bytes.len = (size_t)(request->length - client->received);
    client->received += (int64_t)bytes.len;
    client->paused = !submission_add(client->submission, bytes);
    if (request->has_length && client->received == request->length)
        end_message(client);
    else
        connection_set_timer(client->connection, SILENCE_SECONDS);
}

static void read_head(struct client *client, struct span bytes)
{
    struct spamd_request *request = &client->request;
    struct error err;
    connection_set_state(client->connection, CONNECTION_RECEIVING);
    if (!spamd_request_read(request, &bytes, &err)) {
        refuse(client, &err);
        return;
    }
    if (!request->complete)
        return;
    if (request->verb == SPAMD_PING || request->verb == SPAMD_SKIP) {
        if (request->verb == SPAMD_PING)
            buf_add_text(&client->output, SPAMD_PONG);
        reply(client, span_of(NULL));
    } else if (begin_message(client, &err)) {
        read_message(client, bytes);
    } else {
        refuse(client, &err);
    }
}

static size_t on_read(void *context, struct span bytes)
{
    struct client *client = context;
    if (client->waiting)
        return bytes.len;
    if (client->paused)
        return 0;
    if (client->request.complete)
        read_message(client, bytes);
    else
        read_head(client, bytes);
    return bytes.len;
}

/* spamc closes its side after the request, and still waits for the reply. */
static void on_ended(void *context)
{
    struct client *client = context;
    const struct spamd_request *request = &client->request;
    if (client->waiting)
        return;
    if (request->lines == 0 && request->line.len == 0) {
        connection_finish(client->connection, false);
    } else if (request->complete && !request->has_length) {
        end_message(client);
    } else if (request->complete) {
        refuse(client,
               &(struct error){ ERROR_INVALID, "the message is shorter than its Content-length" });
    } else {
        refuse(client, &(struct error){ ERROR_INVALID, "the request ends within its headers" });
    }
}

static void on_expired(void *context)
{
    struct client *client = context;
    if (client->waiting)
        on_done(client, &(struct error){ ERROR_UNAVAILABLE, "server.scan_timeout passed" });
    else
        refuse(client, &(struct error){ ERROR_UNAVAILABLE, "timed out waiting for the request" });
}

static void on_closed(void *context, const char *why)
{
    struct client *client = context;
    if (why != NULL)
        log_event(LOG_LEVEL_WARNING, "disconnect", "via=spamd peer=%s error=%s",
                  connection_peer(client->connection), why);
    submission_free(client->submission);
    spamd_request_free(&client->request);
}

static void on_opened(void *context, struct server *server, struct connection *connection)
{
    *(struct client *)context = (struct client){ .server = server, .connection = connection };
}

const struct protocol spamd_protocol = { CHANNEL_SPAMD, sizeof(struct client),
                                         HEAD_SECONDS,  "SPAMD/1.0 75 too many connections\r\n",
                                         on_opened,     on_read,
                                         on_ended,      on_expired,
                                         on_closed };
