#include "mail/plain.h"

#include "mail/mime/syntax.h"

static bool has_parameter(struct buf *value, struct span content_type, const char *name,
                          const char *wanted)
{
    value->len = 0;
    syntax_add_parameter(value, content_type, name);
    return span_is_fold(buf_span(value), wanted);
}

void plain_begin(struct plain *plain, struct bounded_text *out, struct span content_type)
{
    struct buf value = { 0 };
    *plain = (struct plain){ .out = out, .start = out->buf.len };
    plain->flowed = has_parameter(&value, content_type, "format", "flowed");
    plain->delete_space = plain->flowed && has_parameter(&value, content_type, "delsp", "yes");
    out->buf.failed |= value.failed;
    buf_free(&value);
}

/* Adds part of a line, without its LF. */
static void add_flowed(struct plain *plain, struct span text)
{
    while (plain->continuing && text.len > 0) {
        plain->continuing = text.data[0] == '>';
        span_take(&text, plain->continuing || text.data[0] == ' ');
    }
    while (text.len > 0 && text.data[text.len - 1] == '\r')
        text.len--;
    if (text.len == 0)
        return;
    if (plain->held_space)
        bounded_break(plain->out, ' ');
    plain->held_space = text.data[text.len - 1] == ' ';
    text.len -= plain->held_space;
    bounded_add(plain->out, text);
}

static void end_flowed_line(struct plain *plain)
{
    if (!plain->held_space || !plain->delete_space)
        bounded_break(plain->out, plain->held_space ? ' ' : '\n');
    plain->continuing = plain->held_space;
    plain->held_space = false;
}

void plain_feed(struct plain *plain, struct span text)
{
    if (!plain->flowed) {
        bounded_add_lines(plain->out, text);
        return;
    }
    while (text.len > 0 && !plain->out->full) {
        size_t len = 0;
        while (len < text.len && text.data[len] != '\n' && text.data[len] != '\r')
            len++;
        add_flowed(plain, span_take(&text, len));
        if (span_equal(span_take(&text, 1), LITERAL("\n")))
            end_flowed_line(plain);
    }
}
