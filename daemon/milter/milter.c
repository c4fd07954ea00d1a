#include "daemon/milter/milter.h"

#include "base/log.h"
#include "base/when.h"
#include "daemon/core/submission.h"
#include "daemon/milter/answer.h"
#include "daemon/milter/outgoing.h"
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
        connection_send(client->connection, buf_span(&session->output), span_of(NULL));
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

static void answer(struct client *client, const struct error *err)
{
    /* It holds even where the message could not be scored. A mere report goes to nobody. */
    enum outgoing_policy restraint =
        client->purpose == PURPOSE_REPORT && !client->report.to[LABEL_NONE]
            ? OUTGOING_OFF
            : submission_restraint(client->server, &client->session.smtp);
    if (restraint == OUTGOING_HOLD)
        milter_hold(&client->session, "chaffd has an alarm for this login");

    if (restraint == OUTGOING_DEFER)
        milter_refuse(&client->session, "451 4.7.1", RESTRAINT_TEXT);
    else if (client->purpose == PURPOSE_REPORT)
        milter_report_answer(&client->report, &client->session, err);
    else if (client->purpose == PURPOSE_PASS ||
             (err == NULL && client->submission->scan.id[0] == '\0'))
        milter_answer(&client->session, NULL); /* outgoing mail goes, whatever became of the task */
    else if (err == NULL)
        milter_answer(&client->session, &client->submission->scan);
    else
        answer_unjudged(client, err->text);
    drop_submission(client);
}

static void on_done(void *context, const struct error *err)
{
    struct client *client = context;
    answer(client, err);
    follow_session(client, false);
    connection_resume(client->connection);
}

static void on_resume(void *context)
{
    struct client *client = context;
    client->session.paused = false;
    connection_resume(client->connection);
}

static bool pass_outgoing(struct submission *submission, struct error *err)
{
    outgoing_note(submission->sample);
    return submission_note_sent(submission, err);
}

/* Leaves the scan's id empty for outgoing mail that has come back. */
static bool scan_incoming(struct submission *submission, struct error *err)
{
    return (submission->may_be_back && outgoing_is_back(submission->sample)) ||
           submission_scan(submission, err);
}

static void on_message(void *context)
{
    struct client *client = context;
    const struct config *config = &client->server->config;
    const struct smtp_info *smtp = &client->session.smtp;
    struct submission settings = { client->server, CHANNEL_MILTER, LANE_SCAN, scan_incoming,
                                   on_resume,      on_done,        client,    .from_mta = true };
    if (milter_report_find(&client->report, &config->report, smtp)) {
        client->purpose = PURPOSE_REPORT;
        settings.lane = LANE_FEEDBACK;
        settings.task = submission_learn_attached;
        settings.keep = true;
        if (!milter_report_label(&client->report, smtp, &settings.label, &client->failure))
            return;
    } else if (smtp_info_get(smtp, SMTP_LOGIN) == NULL || config->policy.scan_authenticated) {
        client->purpose = PURPOSE_SCAN;
        settings.may_be_back =
            client->session.from_this_host && smtp_info_get(smtp, SMTP_LOGIN) == NULL;
        settings.queued = client->session.by_sendmail;
    } else {
        client->purpose = PURPOSE_PASS;
        settings.task = pass_outgoing;
    }
    client->submission = submission_new(&settings);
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
    else
        answer(client, &client->failure);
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
    if (client->session.stage == STAGE_WAITING)
        on_done(client, &(struct error){ ERROR_UNAVAILABLE, "server.scan_timeout passed" });
    else
        disconnect(client, "timed out waiting for the MTA");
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
}

static void on_opened(void *context, struct server *server, struct connection *connection)
{
    static const struct milter_events events = { on_message, on_content, on_end, drop_submission };
    *(struct client *)context = (struct client){
        .server = server,
        .connection = connection,
        .session = { .policy = &server->config.policy, .events = &events, .context = context },
    };
}

const struct protocol milter_protocol = { CHANNEL_MILTER,    sizeof(struct client),
                                          NEGOTIATE_SECONDS, "",
                                          on_opened,         on_read,
                                          on_ended,          on_expired,
                                          on_closed };
