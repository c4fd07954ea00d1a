/* Builds the requests of client.h. */
#include <curl/curl.h>
#include <inttypes.h>
#include <string.h>

#include "base/when.h"
#include "tools/chaffctl/client.h"

static void add_escaped(struct buf *out, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    if (escaped == NULL)
        out->failed = true;
    else
        buf_add_text(out, escaped);
    curl_free(escaped);
}

struct request request_to(const char *method, const char *path)
{
    struct request request = { .method = method };
    buf_add_text(&request.target, path);
    return request;
}

void request_step(struct request *request, const char *step)
{
    buf_add_char(&request->target, '/');
    add_escaped(&request->target, step);
}

void request_param(struct request *request, const char *name, const char *value)
{
    if (value == NULL)
        return;
    bool first = strchr(buf_text(&request->target), '?') == NULL;
    buf_printf(&request->target, "%c%s=", first ? '?' : '&', name);
    add_escaped(&request->target, value);
}

void request_param_int(struct request *request, const char *name, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    request_param(request, name, digits);
}

void request_option(struct request *request, const struct call *call, const char *name)
{
    request_param(request, name, call_option(call, name));
}

void request_period(struct request *request, struct period period)
{
    char text[WHEN_TEXT_SIZE];
    request_param(request, "since", period.since != 0 ? when_format(period.since, text) : NULL);
    request_param(request, "until", period.until != 0 ? when_format(period.until, text) : NULL);
}

void request_json(struct request *request, json_t *body)
{
    request->json = body;
    request->target.failed |= body == NULL;
}

void request_free(struct request *request)
{
    buf_free(&request->target);
    json_decref(request->json);
    request->json = NULL;
}
