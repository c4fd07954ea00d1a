/* Scanning a message, and feedback on one or many. */
#include "daemon/http/api/handlers.h"
#include "daemon/http/bulk.h"

bool handle_check(struct request *request, struct error *err)
{
    const struct params *params = &request->params;
    if (params_has(params, PARAM_USER) && params_has(params, PARAM_RECIPIENT))
        return error_set(err, ERROR_INVALID, "give user or recipient, not both");
    struct submission *submission = request->submission;
    submission->from_mta = submission->at_delivery || request_number(request, PARAM_MTA);
    submission->unrecorded =
        params_has(params, PARAM_RECORD) && !request_number(request, PARAM_RECORD);
    if (!request_scan(request, err))
        return false;

    const struct scan_result *result = &submission->scan;
    struct buf *text = &request->reply.text;
    if (submission->unrecorded)
        buf_add_text(text, "{\"id\":null,");
    else
        buf_printf(text, "{\"id\":\"%s\",", result->id);
    report_add_judgement(text, &result->judgement);
    buf_printf(text, ",\"truncated\":%s,\"shadow\":%s}\n", result->truncated ? "true" : "false",
               result->shadow ? "true" : "false");
    request->reply.content_type = "application/json";
    return !text->failed || error_no_memory(err);
}

bool handle_feedback(struct request *request, struct error *err)
{
    const struct feedback_result *result = request_learn(request, err);
    if (result == NULL)
        return false;
    json_t *answer =
        json_pack("{s:s, s:f, s:f, s:f, s:s, s:o}", "outcome", outcome_names[result->outcome],
                  "before", result->before.score, "after", result->after.score, "probability",
                  result->after.probability, "verdict", verdict_names[result->after.verdict],
                  "entry", report_id(result->entry));
    return reply_json(request, answer, err);
}

bool handle_batch_open(struct request *request, struct error *err)
{
    const char *note = request_text(request, PARAM_NOTE);
    int64_t batch;
    return filter_open_batch(request->filter, SOURCE_IMPORT, note != NULL ? note : "", &batch,
                             err) &&
           reply_json(request, json_pack("{s:I}", "batch", (json_int_t)batch), err);
}

bool handle_bulk(struct request *request, struct error *err)
{
    int64_t batch = request_number(request, PARAM_BATCH);
    return reply_report(request, bulk_learn(request->bulk, batch, err), err);
}

bool handle_sent(struct request *request, struct error *err)
{
    size_t count = 0;
    const struct sent_request sent = { request_text(request, PARAM_USER),
                                       request->submission->sample,
                                       .time = request_number(request, PARAM_TIME),
                                       .correspondents = &count,
                                       .batch = request_number(request, PARAM_BATCH) };
    if (sent.batch != 0 && !request_is_admin(request))
        return error_set(err, ERROR_DENIED, "only the admin adds to a batch");
    return request_needs_message(request, err) && filter_note_sent(request->filter, &sent, err) &&
           reply_json(request, json_pack("{s:I}", "correspondents", (json_int_t)count), err);
}
