#include "daemon/rspamd/rspamd.h"

#include <microhttpd.h>

#include "daemon/core/header_edits.h"
#include "daemon/http/api/handlers.h"
#include "daemon/http/raw_headers.h"
#include "filter/query.h"
#include "mail/subject.h"

bool rspamd_read_header(struct request *request, const char *name, const char *value,
                        struct error *err)
{
    static const struct {
        const char *name;
        enum param param;
    } meanings[] = {
        { "Deliver-To", PARAM_USER },      { "Rcpt", PARAM_RECIPIENT }, { "Ip", PARAM_CLIENT },
        { "Hostname", PARAM_CLIENT_NAME }, { "Helo", PARAM_HELO },      { "From", PARAM_FROM },
        { "Queue-Id", PARAM_QUEUE_ID },
    };
    struct span given = span_of(name);
    if (span_is_fold(given, "User") && value[0] != '\0')
        request->authenticated_sender = true;
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (span_is_fold(given, meanings[i].name))
            return params_add(&request->params, meanings[i].param, value, err);
    return true;
}

/* What the client is to do to the message's header. */
struct edits {
    json_t *add, *remove;
    json_t *subject; /* unfolded; NULL unless it is tagged */
    bool failed;
};

static void set_member(struct edits *edits, json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) != 0)
        edits->failed = true;
}

static json_t *unfolded(struct span value)
{
    struct buf line = { 0 };
    while (value.len > 0) {
        struct span part = span_cut(&value, '\n');
        buf_add(&line, part.data, part.len);
    }
    json_t *string = line.failed ? NULL : json_stringn(line.data, line.len);
    buf_free(&line);
    return string;
}

/* opensmtpd-filter-rspamd rewrites only the first line of a Subject, and adds none that is missing,
 * so the old one is removed and the new one added. One that is not UTF-8 cannot travel in JSON, and
 * stays as it is. */
static void tag_subject(struct edits *edits, struct raw_headers *headers, const char *tag)
{
    struct buf tagged = { 0 };
    if (!headers->subject_lost &&
        subject_add_tag(&tagged, span_trim(buf_span(&headers->subject)), tag) && !tagged.failed)
        edits->subject = unfolded(buf_span(&tagged));
    if (edits->subject != NULL) {
        set_member(edits, edits->add, "Subject", json_stringn(tagged.data, tagged.len));
        if (headers->subject_name.len > 0)
            set_member(edits, edits->remove, buf_text(&headers->subject_name), json_integer(0));
    }
    buf_free(&tagged);
}

static const char *choose_action(const struct scan_result *result, const struct edits *edits)
{
    if (result->shadow || result->judgement.verdict != VERDICT_SPAM)
        return "no action";
    if (result->judgement.action == ACTION_REJECT)
        return "reject";
    /* The protocol cannot hold mail, so mail that would be held is delivered as spam. */
    return edits->subject != NULL ? "rewrite subject" : "add header";
}

static void add_verdict(struct edits *edits, const struct scan_result *result,
                        const struct config_policy *policy)
{
    bool client_adds_status = result->judgement.verdict == VERDICT_SPAM && edits->subject == NULL;
    for (enum verdict_header header = 0; header < HEADER_COUNT; header++) {
        char name[HEADER_NAME_SIZE], value[HEADER_VALUE_SIZE];
        verdict_header_name(header, policy->header_prefix, name);
        if (!client_adds_status || !span_is_fold(span_of(name), "X-Spam-Status"))
            set_member(edits, edits->add, name,
                       json_string(verdict_header_value(header, result, value)));
    }
}

static json_t *describe_verdict(const struct request *request, const struct scan_result *result,
                                const struct config_policy *policy, const struct edits *edits)
{
    char symbol[HEADER_NAME_SIZE];
    verdict_symbol(&result->judgement, symbol);
    double points = judgement_points(&result->judgement);
    bool rejected = result->judgement.action == ACTION_REJECT;
    return json_pack("{s:b, s:f, s:f, s:s, s:O*, s:{s:{s:s, s:f, s:[s]}}, s:s, s:{s:s*},"
                     " s:{s:O, s:O}}",
                     "is_skipped", false, "score", points, "required_score", SPAM_POINTS, "action",
                     choose_action(result, edits), "subject", edits->subject, "symbols", symbol,
                     "name", symbol, "score", points, "options", result->id, "message-id",
                     request->sample->field[SAMPLE_MESSAGE_ID].data, "messages", "smtp_message",
                     rejected ? policy->reject_text : NULL, "milter", "add_headers", edits->add,
                     "remove_headers", edits->remove);
}

static bool reply_with_verdict(struct request *request, const struct scan_result *result,
                               const struct config_policy *policy, struct error *err)
{
    struct edits edits = {
        .add = json_object(),
        .remove = result->shadow ? json_object() : json_incref(request->headers->forged),
    };
    if (!result->shadow) {
        if (verdict_tags_subject(&result->judgement, policy))
            tag_subject(&edits, request->headers, policy->subject_tag);
        add_verdict(&edits, result, policy);
    }
    json_t *answer = edits.failed ? NULL : describe_verdict(request, result, policy, &edits);
    json_decref(edits.add);
    json_decref(edits.remove);
    json_decref(edits.subject);
    return reply_json(&request->reply, answer, err);
}

/* Mail that passes unjudged still loses its forged verdicts. */
static json_t *describe_skip(const struct request *request, const struct config_policy *policy)
{
    return json_pack("{s:b, s:f, s:f, s:s, s:{}, s:{s:O*}}", "is_skipped", true, "score", 0.0,
                     "required_score", SPAM_POINTS, "action", "no action", "symbols", "milter",
                     "remove_headers", policy->shadow ? NULL : request->headers->forged);
}

bool handle_rspamd_check(struct request *request, struct error *err)
{
    struct config config;
    filter_config(request->filter, &config);
    if (request->headers->incomplete && !config.policy.shadow)
        return error_set(err, ERROR_TOO_LARGE, "more forged verdict headers than can be removed");
    if (request->authenticated_sender && !config.policy.scan_authenticated)
        return reply_json(&request->reply, describe_skip(request, &config.policy), err);

    struct scan_request check = { .channel = CHANNEL_RSPAMD,
                                  .from_mta = !request->anonymous || config.rspamd.from_mta };
    struct scan_result result;
    return request_scan(request, &check, &result, err) &&
           reply_with_verdict(request, &result, &config.policy, err);
}

void rspamd_add_fallback(const struct request *request, bool busy, json_t *answer)
{
    const struct config *config = &request->server->config;
    bool may_pass = !config->server.defer_on_failure && request->headers != NULL &&
                    !request->headers->incomplete;
    bool passes = busy && (may_pass || config->policy.shadow);
    json_object_update_new(answer, passes ? describe_skip(request, &config->policy)
                                          : json_pack("{s:s}", "action", "soft reject"));
}

static bool learn(struct request *request, enum label label, struct error *err)
{
    struct params *params = &request->params;
    if (!params_has(params, PARAM_USER) && params->recipient_count > 0) {
        if (params->recipient_count > 1)
            return error_set(err, ERROR_INVALID, "with several Rcpt, name one in Deliver-To");
        if (!params_add(params, PARAM_USER, params->recipients[0], err))
            return false;
    }
    struct feedback_result result;
    if (!request_learn(request, label, &result, err))
        return false;
    /* rspamc takes a 208 for a success, as a repeated report is. */
    if (result.outcome == OUTCOME_DUPLICATE)
        request->reply.status = MHD_HTTP_ALREADY_REPORTED;
    json_t *answer =
        json_pack("{s:b, s:s}", "success", true, "outcome", outcome_names[result.outcome]);
    return reply_json(&request->reply, answer, err);
}

bool handle_rspamd_spam(struct request *request, struct error *err)
{
    return learn(request, LABEL_SPAM, err);
}

bool handle_rspamd_ham(struct request *request, struct error *err)
{
    return learn(request, LABEL_HAM, err);
}

static json_t *describe_class(const char *symbol, json_int_t learned, json_int_t users)
{
    return json_pack("{s:s, s:s, s:I, s:I}", "symbol", symbol, "type", "chaffd", "revision",
                     learned, "users", users);
}

bool handle_rspamd_stat(struct request *request, struct error *err)
{
    const struct counters *counters = &request->server->counters;
    json_int_t spam = 0, ham = 0;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        spam += counters->scans[channel][VERDICT_SPAM];
        ham += counters->scans[channel][VERDICT_HAM] + counters->scans[channel][VERDICT_UNSURE];
    }
    struct filter_status status;
    filter_status(request->filter, &status);
    json_int_t learned = status.learned[LABEL_SPAM] + status.learned[LABEL_HAM];
    json_int_t users = (json_int_t)status.users;
    /* rspamc shows each count as a share of "scanned", so all three are since the start. */
    json_t *answer =
        json_pack("{s:I, s:I, s:I, s:I, s:I, s:[o, o]}", "scanned", spam + ham, "spam_count", spam,
                  "ham_count", ham, "learned", learned, "total_learns", learned, "statfiles",
                  describe_class("BAYES_SPAM", status.learned[LABEL_SPAM], users),
                  describe_class("BAYES_HAM", status.learned[LABEL_HAM], users));
    return reply_json(&request->reply, answer, err);
}

bool handle_rspamd_ping(struct request *request, struct error *err)
{
    (void)err;
    reply_constant(&request->reply, "text/plain", span_of("pong\r\n"));
    return true;
}
