#include "daemon/http/request.h"

#include "daemon/http/bulk.h"

const char *request_text(const struct request *request, enum param param)
{
    return request->params.of[param].text;
}

int64_t request_number(const struct request *request, enum param param)
{
    return request->params.of[param].number;
}

struct report_page request_page(const struct request *request)
{
    return (struct report_page){ .limit = (size_t)request_number(request, PARAM_LIMIT),
                                 .cursor = request_text(request, PARAM_CURSOR) };
}

bool request_is_admin(const struct request *request)
{
    return request->caller.role == ROLE_ADMIN;
}

bool request_user(const struct request *request, char user[USER_SIZE], struct error *err)
{
    return filter_acts_for(request->filter, &request->caller, request_text(request, PARAM_USER),
                           user, err);
}

static bool has_message(const struct request *request)
{
    return (request->submission->sample->flags & SAMPLE_EMPTY) == 0;
}

bool request_needs_message(const struct request *request, struct error *err)
{
    return has_message(request) ||
           error_set(err, ERROR_INVALID, "the body is empty; send the raw message in it");
}

/* Makes a user the only recipient, unless they named someone else. */
static bool restrict_to_caller(struct request *request, struct error *err)
{
    struct submission *submission = request->submission;
    char user[USER_SIZE];
    for (struct span rest = buf_span(&submission->smtp.recipients); rest.len > 0;)
        if (!filter_acts_for(request->filter, &request->caller, span_cut(&rest, '\0').data, user,
                             err))
            return false;
    smtp_info_set_user(&submission->smtp, span_of(request->caller.user));
    submission->from_mta = false;
    return true;
}

bool request_scan(struct request *request, struct error *err)
{
    request->submission->by_user = request->caller.role == ROLE_USER;
    /* Only a server may vouch for an envelope, since what it brings can teach the whole site. */
    if (request->caller.role == ROLE_USER && !request->submission->from_hook)
        request->submission->from_mta = false;
    return (request->caller.role != ROLE_USER || restrict_to_caller(request, err)) &&
           request_needs_message(request, err) && submission_scan(request->submission, err);
}

static bool may_learn(const struct request *request, const char *user, struct error *err)
{
    const struct feedback_list *feedback = &request->submission->feedback;
    if (!request_is_admin(request) && user[0] == '\0')
        return error_set(err, ERROR_DENIED, "only the admin teaches the site's model; name a user");
    if (!request_is_admin(request) && (feedback->source == SOURCE_IMPORT || feedback->batch != 0))
        return error_set(err, ERROR_DENIED, "only the admin imports or adds to a batch");
    if (feedback->scan_id == NULL)
        return request_needs_message(request, err);
    return !has_message(request) || error_set(err, ERROR_INVALID, "give id or a message, not both");
}

const struct feedback_result *request_learn(struct request *request, struct error *err)
{
    struct submission *submission = request->submission;
    char user[USER_SIZE];
    if (!filter_acts_for(request->filter, &request->caller, submission->smtp.recipients.data, user,
                         err) ||
        !may_learn(request, user, err))
        return NULL;
    smtp_info_set_user(&submission->smtp, span_of(user));
    if (!submission_learn(submission, err))
        return NULL;
    const struct feedback_result *result = &submission->feedback.messages.items[0].result;
    request->taught = outcome_changes(result->outcome);
    return result;
}

struct discard {
    struct job job;
    FILE *file;
};

static void close_file(void *context)
{
    fclose(((struct discard *)context)->file);
}

/* Freeing the blocks of a large file takes long enough to hold mail up, so a worker closes it. */
static void discard_file(struct request *request)
{
    struct discard *discard = request->reply.file != NULL ? malloc(sizeof *discard) : NULL;
    if (discard == NULL)
        return;
    *discard = (struct discard){ { .run = close_file, .done = free, .context = discard },
                                 request->reply.file };
    struct error ignored; /* reply_free() closes it then */
    if (workers_submit(request->server->workers, LANE_ADMIN, &discard->job, &ignored))
        request->reply.file = NULL;
    else
        free(discard);
}

void request_free(struct request *request)
{
    discard_file(request);
    reply_free(&request->reply);
    array_free(&request->params.recipients);
    smtp_info_free(&request->smtp);
    submission_free(request->submission);
    bulk_free(request->bulk);
    header_edits_free(&request->edits);
}

static int add_dumped(const char *bytes, size_t len, void *text)
{
    buf_add(text, bytes, len);
    return 0;
}

bool reply_json(struct request *request, json_t *value, struct error *err)
{
    struct reply *reply = &request->reply;
    bool dumped =
        value != NULL && json_dump_callback(value, add_dumped, &reply->text, JSON_COMPACT) == 0;
    json_decref(value);
    buf_add_char(&reply->text, '\n');
    reply->content_type = "application/json";
    return (dumped && !reply->text.failed) || error_no_memory(err);
}

bool reply_report(struct request *request, json_t *report, struct error *err)
{
    return report != NULL && reply_json(request, report, err);
}

void reply_constant(struct request *request, const char *content_type, struct span content)
{
    request->reply.content_type = content_type;
    request->reply.constant = content;
}

void reply_free(struct reply *reply)
{
    buf_free(&reply->text);
    if (reply->file != NULL)
        fclose(reply->file);
    report_export_free(reply->export);
    *reply = (struct reply){ 0 };
}
