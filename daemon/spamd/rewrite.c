#include "daemon/spamd/rewrite.h"

#include "daemon/core/header_edits.h"

/* With its line end. */
static struct span take_line(struct span *rest)
{
    return span_take(rest, span_find(*rest, '\n') + 1);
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
    return span_is(span_take(&line, 5), "From ") && line.len > 0 &&
           !span_starts_fold(span_trim(line), ":");
}

static void end_line(struct buf *out, size_t start, const char *newline)
{
    if (out->len > start && out->data[out->len - 1] != '\n')
        buf_add_text(out, newline);
}

static void add_new_subject(struct buf *out, struct header_edits *edits, const char *newline)
{
    buf_add_text(out, "Subject: ");
    buf_add(out, edits->new_subject.data, edits->new_subject.len);
    buf_add_text(out, newline);
    buf_clear(&edits->new_subject);
}

static void copy_field(struct buf *out, struct span field, struct header_edits *edits,
                       const char *newline)
{
    struct span name = { field.data, span_find(field, ':') };
    if (edits->new_subject.len > 0 && name.len > 0 &&
        span_equal(name, buf_span(&edits->subject_name)))
        add_new_subject(out, edits, newline);
    else if (!header_edits_removes(edits, name))
        buf_add(out, field.data, field.len);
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
    const char *newline = span_search(line, LITERAL("\r\n")) < line.len ? "\r\n" : "\n";
    bool has_header = line.data != message.data || at_body(rest) || span_find(line, ':') < line.len;

    struct header_edits edits = { 0 };
    header_edits_begin(&edits, policy);
    if (has_header)
        header_edits_feed(&edits, rest);
    header_edits_decide(&edits, result, policy);

    end_line(out, start, newline);
    for (size_t i = 0; i < edits.added_count; i++)
        buf_printf(out, "%s: %s%s", edits.added[i].name, edits.added[i].value, newline);
    while (has_header && !at_body(rest))
        copy_field(out, take_field(&rest), &edits, newline);
    if (edits.new_subject.len > 0) {
        end_line(out, start, newline);
        add_new_subject(out, &edits, newline);
    }
    header_edits_free(&edits);
    struct span empty_line = has_header ? take_line(&rest) : span_of(newline);
    buf_add(out, empty_line.data, empty_line.len);
    return rest;
}
