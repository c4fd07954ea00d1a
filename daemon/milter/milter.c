#include "daemon/milter/milter.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/core/connection.h"
#include "daemon/core/submission.h"
#include "daemon/milter/answer.h"
#include "daemon/milter/report.h"

#define NEGOTIATE_SECONDS 30
#define IDLE_SECONDS (2 * WHEN_HOUR) /* the socket is silent for as long as the SMTP client is */

struct client {
    struct server *server;
    struct connection *connection;
    struct milter_session session;
    enum {
        PURPOSE_PASS,
        PURPOSE_SCAN,
        PURPOSE_REPORT
    } purpose;
    struct milter_report report;
    struct submission *submission;
    struct error failure; /* why there is no submission, where the purpose needs one */
};

static void drop_submission(void *context)
{
    struct client *client = context;
    submission_free(client->submission);
    client->submission = NULL;
}

static void disconnect(struct client *client, const char *why)
{
    if (why != NULL) {
        client->server->counters.protocol_errors[CHANNEL_MILTER]++;
        log_event(LOG_LEVEL_WARNING, "protocol", "via=milter peer=%s queue_id=%s error=%s",
                  connection_peer(client->connection),
                  smtp_info_get(&client->session.smtp, SMTP_QUEUE_ID), why);
    }
    drop_submission(client);
    client->session.stage = STAGE_QUIT;
    connection_finish(client->connection, false);
}

/* Sends the session's output in one write, and tells the connection what is awaited next. */
static void follow_session(struct client *client, bool was_waiting)
{
    struct milter_session *session = &client->session;
    if (session->output.failed) {
        disconnect(client, "out of memory");
        return;
    }
    if (session->output.len > 0)
        connection_send(client->connection, buf_span(&session->output));
    buf_free(&session->output);

    if (session->stage == STAGE_QUIT) {
        disconnect(client, NULL);
    } else if (session->stage == STAGE_WAITING) {
        connection_set_state(client->connection, CONNECTION_WORKING);
        if (!was_waiting)
            connection_set_timer(client->connection, client->server->config.server.scan_timeout);
    } else if (session->stage != STAGE_NEW) {
        connection_set_state(client->connection,
                             session->stage == STAGE_IDLE ? CONNECTION_IDLE : CONNECTION_RECEIVING);
        connection_set_timer(client->connection, IDLE_SECONDS);
    }
}

static void answer_unjudged(struct client *client, const char *why)
{
    const struct config *config = &client->server->config;
    bool defer = config->server.defer_on_failure && !config->policy.shadow;
    submission_note_unjudged(client->server, CHANNEL_MILTER, &client->session.smtp,
                             defer ? "defer" : "accept", why);
    if (defer)
        milter_refuse(&client->session, "451 4.7.1", "Spam filter unavailable; try again later");
    else
        milter_answer(&client->session, NULL);
}

static void answer(struct client *client, const struct submission_result *result,
                   const struct error *err)
{
    if (client->purpose == PURPOSE_REPORT)
        milter_report_answer(&client->report, &client->session, err);
    else if (result != NULL)
        milter_answer(&client->session, &result->check);
    else
        answer_unjudged(client, err->text);
    drop_submission(client);
}

static void on_done(void *context, const struct submission_result *result, const struct error *err)
{
    struct client *client = context;
    answer(client, result, err);
    follow_session(client, false);
    connection_resume(client->connection);
}

static void on_resume(void *context)
{
    struct client *client = context;
    client->session.paused = false;
    connection_resume(client->connection);
}

static void on_open(void *context)
{
    struct client *client = context;
    const struct config *config = &client->server->config;
    const struct smtp_info *smtp = &client->session.smtp;
    bool authenticated = smtp_info_get(smtp, SMTP_LOGIN) != NULL;
    struct submission_request request = {
        .channel = CHANNEL_MILTER, .resume = on_resume, .done = on_done, .context = client
    };
    if (milter_report_find(&client->report, &config->report, smtp)) {
        client->purpose = PURPOSE_REPORT;
        request.task = TASK_LEARN_ATTACHED;
        if (!milter_report_label(&client->report, smtp, &request.label, &client->failure))
            return;
    } else if (!authenticated || config->policy.scan_authenticated) {
        client->purpose = PURPOSE_SCAN;
        request.task = TASK_CHECK;
        /* Outgoing mail meets no user of ours who could correct its verdict. */
        request.from_mta = !authenticated;
    } else {
        client->purpose = PURPOSE_PASS;
        return;
    }
    client->submission = submission_new(client->server, &request);
    if (client->submission == NULL)
        error_no_memory(&client->failure);
}

static bool on_content(void *context, struct span bytes)
{
    struct client *client = context;
    return client->submission == NULL || submission_add(client->submission, bytes);
}

static void on_end(void *context)
{
    struct client *client = context;
    if (client->submission != NULL)
        submission_finish(client->submission, &client->session.smtp);
    else if (client->purpose == PURPOSE_PASS)
        milter_answer(&client->session, NULL);
    else
        answer(client, NULL, &client->failure);
}

static size_t on_read(void *context, struct span bytes)
{
    struct client *client = context;
    bool was_waiting = client->session.stage == STAGE_WAITING;
    struct span rest = bytes;
    struct error err;
    bool ok = milter_session_read(&client->session, &rest, &err);
    follow_session(client, was_waiting);
    if (!ok)
        disconnect(client, err.text);
    return bytes.len - rest.len;
}

static void on_ended(void *context)
{
    struct client *client = context;
    if (milter_decoder_is_midway(&client->session.decoder))
        disconnect(client, "the connection closed in the middle of a packet");
    else if (client->session.stage > STAGE_IDLE)
        disconnect(client, "the connection closed in the middle of a message");
    else
        disconnect(client, NULL);
}

static void on_expired(void *context)
{
    struct client *client = context;
    if (client->session.stage != STAGE_WAITING) {
        disconnect(client, "timed out waiting for the MTA");
        return;
    }
    struct error err;
    error_format(&err, ERROR_UNAVAILABLE, "server.scan_timeout passed");
    on_done(client, NULL, &err);
}

static void on_closed(void *context, const char *why)
{
    struct client *client = context;
    if (why != NULL)
        log_event(LOG_LEVEL_WARNING, "disconnect", "via=milter peer=%s queue_id=%s error=%s",
                  connection_peer(client->connection),
                  smtp_info_get(&client->session.smtp, SMTP_QUEUE_ID), why);
    drop_submission(client);
    milter_report_free(&client->report);
    milter_session_free(&client->session);
    free(client);
}

void milter_accept(struct server *server, const struct accepted *accepted)
{
    static const struct milter_events events = { on_open, on_content, on_end, drop_submission };
    static const struct connection_calls calls = { on_read, on_ended, on_expired, on_closed };
    struct client *client = malloc(sizeof *client);
    if (client == NULL) {
        close(accepted->fd);
        return;
    }
    *client = (struct client){
        .server = server,
        .connection = connection_new(server, accepted, CHANNEL_MILTER, &calls, client),
        .session = { .policy = &server->config.policy, .events = &events, .context = client },
    };
    if (client->connection == NULL)
        free(client);
    else
        connection_set_timer(client->connection, NEGOTIATE_SECONDS);
}
