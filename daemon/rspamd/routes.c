#include "daemon/rspamd/routes.h"

#include <microhttpd.h>

#include "daemon/rspamd/reply.h"

/* The protocol cannot hold mail, so either restraint defers it. */
static bool reply_check(struct request *request, json_t *answer, struct error *err)
{
    const struct submission *submission = request->submission;
    if (submission->from_mta &&
        submission_restraint(request->server, &submission->smtp) != OUTGOING_OFF)
        answer = report_merge(answer, json_pack("{s:s, s:{s:s}}", "action", "soft reject",
                                                "messages", "smtp_message", RESTRAINT_TEXT));
    return reply_json(request, answer, err);
}

static bool handle_check(struct request *request, struct error *err)
{
    struct submission *submission = request->submission;
    struct config config;
    filter_config(request->filter, &config);
    json_t *removals = NULL;
    if (!config.policy.shadow && (removals = rspamd_removals(&request->edits)) == NULL)
        return error_set(err, ERROR_TOO_LARGE, "more forged verdict headers than can be removed");
    submission->from_mta =
        request->anonymous ? config.rspamd.from_mta : request->caller.role != ROLE_USER;
    if (smtp_info_get(&submission->smtp, SMTP_LOGIN) != NULL && !config.policy.scan_authenticated) {
        submission_note_sent(submission, &(struct error){ 0 });
        return reply_check(request, rspamd_reply_skipped(removals), err);
    }
    if (!request_scan(request, err)) {
        json_decref(removals);
        return false;
    }
    /* The whole reply follows the settings read above, even if a reload came during the scan.
     */
    struct scan_result result = submission->scan;
    result.shadow = config.policy.shadow;
    if (result.shadow)
        removals = json_object();
    else
        header_edits_decide(&request->edits, &result, &config.policy);
    json_t *answer = rspamd_reply_verdict(removals, &request->edits, &result,
                                          submission->sample->field[SAMPLE_MESSAGE_ID].data,
                                          config.policy.reject_text);
    return reply_check(request, answer, err);
}

/* Some clients ignore the status, so an error also says what to do with the mail. Only mail that
 * chaffd was too busy for may pass unjudged, and only if it can lose its forged headers. */
static void add_fallback(struct request *request, bool busy, json_t *answer)
{
    const struct config *config = &request->server->config;
    json_t *removals = NULL;
    header_edits_keep_spam_verdict(&request->edits);
    if (busy && !config->policy.shadow && !config->server.defer_on_failure &&
        request->submission != NULL &&
        submission_restraint(request->server, &request->smtp) == OUTGOING_OFF)
        removals = rspamd_removals(&request->edits);
    json_object_update_new(answer, removals != NULL || (busy && config->policy.shadow)
                                       ? rspamd_reply_skipped(removals)
                                       : json_pack("{s:s}", "action", "soft reject"));
}

static bool handle_learn(struct request *request, struct error *err)
{
    if (request->submission->smtp.recipient_count > 1)
        return error_set(err, ERROR_INVALID, "with several Rcpt, name one in Deliver-To");
    const struct feedback_result *result = request_learn(request, err);
    if (result == NULL)
        return false;
    /* rspamc takes a 208 for a success, and a repeated report is no failure. */
    if (result->outcome == OUTCOME_DUPLICATE)
        request->reply.status = MHD_HTTP_ALREADY_REPORTED;
    json_t *answer =
        json_pack("{s:b, s:s}", "success", true, "outcome", outcome_names[result->outcome]);
    return reply_json(request, answer, err);
}

static json_t *describe_class(const char *symbol, json_int_t learned, json_int_t users)
{
    return json_pack("{s:s, s:s, s:I, s:I}", "symbol", symbol, "type", "chaffd", "revision",
                     learned, "users", users);
}

static bool handle_stat(struct request *request, struct error *err)
{
    const struct counters *counters = &request->server->counters;
    json_int_t spam = 0, ham = 0;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        spam += counters->scans[channel][VERDICT_SPAM];
        ham += counters->scans[channel][VERDICT_HAM] + counters->scans[channel][VERDICT_UNSURE];
    }
    struct filter_status status;
    filter_status(request->filter, &status);
    json_int_t learned = status.counts.learned[LABEL_SPAM] + status.counts.learned[LABEL_HAM];
    json_int_t users = (json_int_t)status.users;
    /* rspamc shows each count as a share of "scanned", so all three are since the start. */
    json_t *answer =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:[o, o]}", "scanned", spam + ham, "spam_count", spam,
                  "ham_count", ham, "learned", learned, "total_learns", learned, "statfiles",
                  describe_class("BAYES_SPAM", status.counts.learned[LABEL_SPAM], users),
                  describe_class("BAYES_HAM", status.counts.learned[LABEL_HAM], users));
    return reply_json(request, answer, err);
}

static bool handle_ping(struct request *request, struct error *err)
{
    (void)err;
    reply_constant(request, "text/plain", span_of("pong\r\n"));
    return true;
}

static const struct dialect rspamd = { CHANNEL_RSPAMD, "Password", "Compression",
                                       smtp_info_read_rspamd, add_fallback };

#define ALL_BUT(role) (ANY_ROLE & ~ROLE_BIT(role))

static const struct route routes[] = {
    { "POST", "/checkv2", ANY_ROLE, handle_check, LANE_SCAN, PAYLOAD_MESSAGE,
      .flags = ROUTE_SCAN | ROUTE_ANONYMOUS | ROUTE_EDITS | ROUTE_SCORES, .dialect = &rspamd },
    { "POST", "/learnspam", ALL_BUT(ROLE_SCAN), handle_learn, LANE_FEEDBACK, PAYLOAD_MESSAGE,
      .dialect = &rspamd, .label = LABEL_SPAM },
    { "POST", "/learnham", ALL_BUT(ROLE_SCAN), handle_learn, LANE_FEEDBACK, PAYLOAD_MESSAGE,
      .dialect = &rspamd, .label = LABEL_HAM },
    { "GET", "/stat", ALL_BUT(ROLE_USER), handle_stat, ON_LOOP, .dialect = &rspamd },
    { "GET", "/ping", ANYONE, handle_ping, .lane = ON_LOOP },
};

const struct route_table rspamd_routes = { routes, COUNT_OF(routes) };
