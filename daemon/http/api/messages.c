/* Judging one message, and feedback on one. */
#include "daemon/dovecot/spool.h"
#include "daemon/http/api/handlers.h"

static bool name_recipients(const struct request *request, struct scan_request *check,
                            struct error *err)
{
    const struct params *params = &request->params;
    bool named = span_of(request_text(request, PARAM_USER)).len > 0;
    check->recipients = named ? &params->of[PARAM_USER].text : params->recipients;
    check->recipient_count = named ? 1 : params->recipient_count;
    if (request->caller.role != ROLE_USER)
        return true;

    char user[USER_SIZE];
    for (size_t i = 0; i < check->recipient_count; i++)
        if (!filter_acts_for(request->filter, &request->caller, check->recipients[i], user, err))
            return false;
    return true;
}

bool request_scan(struct request *request, struct scan_request *check, struct scan_result *result,
                  struct error *err)
{
    if (!name_recipients(request, check, err) || !request_needs_message(request, err))
        return false;
    struct scan_request whole = *check;
    const char *own = request->caller.user;
    if (request->caller.role == ROLE_USER) {
        whole.recipients = &own;
        whole.recipient_count = 1;
        whole.from_mta = false;
    }
    whole.sample = request->sample;
    whole.queue_id = request_text(request, PARAM_QUEUE_ID);
    if (!filter_scan(request->filter, &whole, result, err))
        return false;
    request->judged = true;
    request->verdict = result->judgement.verdict;
    return true;
}

bool handle_check(struct request *request, struct error *err)
{
    const struct params *params = &request->params;
    if (params_has(params, PARAM_USER) && params_has(params, PARAM_RECIPIENT))
        return error_set(err, ERROR_INVALID, "give user or recipient, not both");
    bool at_delivery = request_number(request, PARAM_DELIVERY);
    struct scan_request check = {
        .channel = CHANNEL_HTTP,
        .from_mta = at_delivery || request_number(request, PARAM_MTA),
        .at_delivery = at_delivery,
        .unrecorded = params_has(params, PARAM_RECORD) && !request_number(request, PARAM_RECORD),
    };
    struct scan_result result;
    if (!request_scan(request, &check, &result, err))
        return false;

    json_t *answer = json_pack("{s:s?}", "id", check.unrecorded ? NULL : result.id);
    if (json_object_update_new(answer, report_judgement(&result.judgement)) != 0 ||
        json_object_set_new(answer, "truncated", json_boolean(result.truncated)) != 0 ||
        json_object_set_new(answer, "shadow", json_boolean(result.shadow)) != 0) {
        json_decref(answer);
        return error_no_memory(err);
    }
    return reply_json(&request->reply, answer, err);
}

static bool may_learn(const struct request *request, const struct feedback_request *feedback,
                      struct error *err)
{
    if (request_is_admin(request))
        return true;
    if (feedback->user[0] == '\0')
        return error_set(err, ERROR_DENIED, "only the admin teaches the site's model; name a user");
    if (feedback->source != SOURCE_REPORT || feedback->batch != 0)
        return error_set(err, ERROR_DENIED, "only the admin imports or adds to a batch");
    return true;
}

bool request_learn(struct request *request, enum label label, struct feedback_result *result,
                   struct error *err)
{
    char user[USER_SIZE];
    struct feedback_request feedback = {
        .user = user,
        .label = label,
        .sample = request->sample,
        .id = request_text(request, PARAM_ID),
        .source = (enum source)request_number(request, PARAM_SOURCE),
        .batch = request_number(request, PARAM_BATCH),
    };
    if (!request_user(request, user, err) || !may_learn(request, &feedback, err))
        return false;
    if (feedback.id != NULL && feedback.sample != NULL)
        return error_set(err, ERROR_INVALID, "give id or a message, not both");
    if (feedback.id == NULL && !request_needs_message(request, err))
        return false;
    return spool_await_older(request->server->spool, request->from_hook, err) &&
           filter_feedback(request->filter, &feedback, result, err);
}

static bool take_feedback(struct request *request, enum label label, struct error *err)
{
    struct feedback_result result;
    if (!request_learn(request, label, &result, err))
        return false;
    json_t *answer =
        json_pack("{s:s, s:f, s:f, s:f, s:s, s:o}", "outcome", outcome_names[result.outcome],
                  "before", result.before.score, "after", result.after.score, "probability",
                  result.after.probability, "verdict", verdict_names[result.after.verdict], "entry",
                  result.entry != 0 ? json_integer(result.entry) : json_null());
    return reply_json(&request->reply, answer, err);
}

bool handle_spam(struct request *request, struct error *err)
{
    return take_feedback(request, LABEL_SPAM, err);
}

bool handle_ham(struct request *request, struct error *err)
{
    return take_feedback(request, LABEL_HAM, err);
}

bool handle_forget(struct request *request, struct error *err)
{
    return take_feedback(request, LABEL_NONE, err);
}

bool handle_batch_open(struct request *request, struct error *err)
{
    const char *note = request_text(request, PARAM_NOTE);
    int64_t batch;
    return filter_open_batch(request->filter, SOURCE_IMPORT, note != NULL ? note : "", &batch,
                             err) &&
           reply_json(&request->reply, json_pack("{s:I}", "batch", (json_int_t)batch), err);
}
