#include "tools/hook/post.h"

#include <ctype.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

#include "base/buf.h"

enum {
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_NOT_FOUND = 404,
    STATUS_TOO_MANY = 429,
    STATUS_SERVER_ERROR = 500
};

static void write_target(struct buf *target, const struct report_kind *kind, const char *user)
{
    if (kind == NULL)
        buf_add_text(target, "/v1/check?delivery=1&");
    else
        buf_printf(target, "/v1/feedback/%s?%s%s", label_names[kind->label],
                   kind->source == SOURCE_IMPLIED ? "source=implied&" : "",
                   kind->if_junked ? "if_junked=1&" : "");
    buf_add_text(target, "user=");
    for (const unsigned char *c = (const unsigned char *)user; *c != '\0'; c++)
        buf_printf(target, isalnum(*c) ? "%c" : "%%%02X", *c);
}

/* A proxy, or another program at that address, must not make a report count as dealt with. */
static void read_reason(struct answer *answer)
{
    const char *member = answer->status == STATUS_OK ? "verdict" : "error";
    const char *text = json_string_value(json_object_get(answer->body, member));
    error_format(&answer->why, ERROR_INVALID, "%s (HTTP %d)",
                 text != NULL ? text : "the answer is not chaffd's", answer->status);
    if (text == NULL)
        answer->status = 0;
}

struct answer post(const struct server *server, const struct report_kind *kind, const char *user,
                   struct span message)
{
    struct buf target = { 0 };
    write_target(&target, kind, user);
    const char *text = buf_text(&target);
    struct answer answer = { 0 };
    if (target.failed)
        error_no_memory(&answer.why);
    else if (server->url != NULL)
        answer = post_to_url(server, text, message);
    else
        answer = post_to_socket(server->socket, text, message);
    buf_free(&target);
    if (answer.status != 0)
        read_reason(&answer);
    return answer;
}

static bool is_denied(const struct answer *answer)
{
    return answer->status == STATUS_UNAUTHORIZED || answer->status == STATUS_FORBIDDEN;
}

bool is_temporary(const struct server *server, const struct answer *answer)
{
    return answer->status == 0 || answer->status == STATUS_TOO_MANY ||
           answer->status >= STATUS_SERVER_ERROR ||
           (server->url != NULL && (is_denied(answer) || answer->status == STATUS_NOT_FOUND));
}

int explain(const struct server *server, const struct answer *answer)
{
    const char *why = answer->why.text;
    if (answer->status == 0)
        return complain(EX_TEMPFAIL, "no answer from chaffd at %s: %s",
                        server->url != NULL ? server->url : server->socket, why);
    if (is_denied(answer) && server->url != NULL)
        return complain(EX_NOPERM, "%s; %s must hold a token of the role mailstore", why,
                        server->token_file);
    if (is_denied(answer))
        return complain(EX_NOPERM, "%s; if uid %u is the mail store, add it to hook.mailstore", why,
                        geteuid());
    return complain(is_temporary(server, answer) ? EX_TEMPFAIL : EX_DATAERR, "%s", why);
}
