/* The second look at delivered mail, and what chaffctl needs to act on it. */
#include "filter/sweep.h"
#include "daemon/http/api/handlers.h"

bool handle_findings(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    const struct report_scope scope = { user, request_is_admin(request) };
    return request_user(request, user, err) &&
           reply_report(request,
                        report_findings(request->filter, &scope, request_page(request), err), err);
}

bool handle_steps(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    const struct report_scope scope = { user, request_is_admin(request) };
    int64_t sweep = request_number(request, PARAM_SWEEP);
    return request_user(request, user, err) &&
           reply_report(request,
                        report_steps(request->filter, &scope, sweep, request_page(request), err),
                        err);
}

/* The user is taken as a finding named them, whatever alias their address has become since. */
bool handle_step_add(struct request *request, struct error *err)
{
    struct sweep_step step = {
        .sweep = request_number(request, PARAM_SWEEP),
        .user = request_text(request, PARAM_USER),
        .label = (enum label)request_number(request, PARAM_LABEL),
        .outcome = (enum sweep_outcome)request_number(request, PARAM_OUTCOME),
    };
    if (!digest_parse(request_text(request, PARAM_ID), &step.id))
        return error_set(err, ERROR_INVALID, "id: expected the id of a scan");
    return filter_note_step(request->filter, &step, err) &&
           reply_json(request, json_pack("{s:I}", "sweep", (json_int_t)step.sweep), err);
}

bool handle_match(struct request *request, struct error *err)
{
    bool same = false;
    return request_needs_message(request, err) &&
           filter_is_scanned_copy(request->filter, request_text(request, PARAM_ID),
                                  request->submission->sample, &same, err) &&
           reply_json(request, json_pack("{s:b}", "same", same), err);
}
