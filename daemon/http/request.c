#include "daemon/http/request.h"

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

bool request_needs_message(const struct request *request, struct error *err)
{
    return request->sample != NULL ||
           error_set(err, ERROR_INVALID, "the body is empty; send the raw message in it");
}

static int add_dumped(const char *bytes, size_t len, void *text)
{
    buf_add(text, bytes, len);
    return 0;
}

bool reply_json(struct reply *reply, json_t *value, struct error *err)
{
    bool dumped =
        value != NULL && json_dump_callback(value, add_dumped, &reply->text, JSON_COMPACT) == 0;
    json_decref(value);
    buf_add_char(&reply->text, '\n');
    reply->content_type = "application/json";
    return (dumped && !reply->text.failed) || error_no_memory(err);
}

bool reply_report(struct reply *reply, json_t *report, struct error *err)
{
    return report != NULL && reply_json(reply, report, err);
}

void reply_constant(struct reply *reply, const char *content_type, struct span content)
{
    reply->content_type = content_type;
    reply->constant = content;
}

void reply_free(struct reply *reply)
{
    buf_free(&reply->text);
    if (reply->file != NULL)
        fclose(reply->file);
    *reply = (struct reply){ 0 };
}
