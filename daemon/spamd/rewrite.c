#include "daemon/spamd/rewrite.h"

#include <string.h>

#include "daemon/core/header_edits.h"
#include "mail/subject.h"

struct rewrite {
    struct buf *out;
    const struct config_policy *policy;
    const char *newline;
    bool tag_is_due;
};

/* With its line end. */
static struct span take_line(struct span *rest)
{
    struct span line = *rest;
    span_cut(rest, '\n');
    line.len -= rest->len;
    return line;
}

static bool at_continuation(struct span rest)
{
    return rest.len > 0 && (rest.data[0] == ' ' || rest.data[0] == '\t');
}

static bool at_body(struct span rest)
{
    return rest.len == 0 || rest.data[0] == '\n' || span_starts_fold(rest, "\r\n");
}

static struct span take_field(struct span *rest)
{
    struct span field = take_line(rest);
    while (at_continuation(*rest))
        field.len += take_line(rest).len;
    return field;
}

/* An mbox separator, unlike the obsolete "From : address". */
static bool at_separator(struct span rest)
{
    struct span line = take_line(&rest);
    return line.len > 5 && memcmp(line.data, "From ", 5) == 0 &&
           !span_starts_fold(span_trim((struct span){ line.data + 5, line.len - 5 }), ":");
}

static bool add_tagged_subject(struct rewrite *rewrite, struct span value)
{
    size_t start = rewrite->out->len;
    rewrite->tag_is_due = false;
    buf_add_text(rewrite->out, "Subject: ");
    if (!subject_add_tag(rewrite->out, span_trim(value), rewrite->policy->subject_tag)) {
        rewrite->out->len = start;
        return false;
    }
    buf_add_text(rewrite->out, rewrite->newline);
    return true;
}

static void copy_field(struct rewrite *rewrite, struct span field)
{
    struct span value = field;
    struct span name = span_trim(span_cut(&value, ':'));
    if (verdict_header_find(name, rewrite->policy->header_prefix) != HEADER_COUNT)
        return;
    if (rewrite->tag_is_due && span_is_fold(name, "Subject") && add_tagged_subject(rewrite, value))
        return;
    buf_add(rewrite->out, field.data, field.len);
}

static void end_line(const struct rewrite *rewrite, size_t start)
{
    struct buf *out = rewrite->out;
    if (out->len > start && out->data[out->len - 1] != '\n')
        buf_add_text(out, rewrite->newline);
}

static struct span copy_unchanged(struct buf *out, struct span message)
{
    struct span rest = message;
    while (!at_body(rest))
        take_line(&rest);
    take_line(&rest);
    buf_add(out, message.data, message.len - rest.len);
    return rest;
}

struct span spamd_rewrite(struct buf *out, struct span message, const struct scan_result *result,
                          const struct config_policy *policy)
{
    if (result->shadow)
        return copy_unchanged(out, message);
    size_t start = out->len;
    struct span rest = message;
    /* These stay on top: below our headers, an indented line would continue the last of them. */
    if (at_separator(rest) || at_continuation(rest)) {
        struct span first = take_field(&rest);
        buf_add(out, first.data, first.len);
    }
    struct span ahead = rest, line = take_line(&ahead);
    struct rewrite rewrite = {
        .out = out,
        .policy = policy,
        .newline =
            line.len >= 2 && memcmp(line.data + line.len - 2, "\r\n", 2) == 0 ? "\r\n" : "\n",
        .tag_is_due = verdict_tags_subject(&result->judgement, policy),
    };
    end_line(&rewrite, start);
    for (enum verdict_header header = 0; header < HEADER_COUNT; header++) {
        char name[HEADER_NAME_SIZE], value[HEADER_VALUE_SIZE];
        buf_printf(out, "%s: %s%s", verdict_header_name(header, policy->header_prefix, name),
                   verdict_header_value(header, result, value), rewrite.newline);
    }
    bool is_bare_text =
        line.data == message.data && !at_body(rest) && memchr(line.data, ':', line.len) == NULL;
    while (!is_bare_text && !at_body(rest))
        copy_field(&rewrite, take_field(&rest));
    if (rewrite.tag_is_due) {
        end_line(&rewrite, start);
        add_tagged_subject(&rewrite, span_of(NULL));
    }
    struct span empty_line = is_bare_text ? span_of(rewrite.newline) : take_line(&rest);
    buf_add(out, empty_line.data, empty_line.len);
    return rest;
}
