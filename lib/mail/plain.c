#include "mail/plain.h"

#include "mail/block.h"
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

/* The length of the URL at the start of text. Chinese and Japanese prose goes on after a URL
 * without a space, so characters from U+2000 on end it, unless its host starts with one. */
static size_t url_length(struct span text, size_t host)
{
    const unsigned char *bytes = (const unsigned char *)text.data, lead_of_u2000 = 0xe2;
    bool in_wide_host = host < text.len && bytes[host] >= lead_of_u2000;
    size_t len = host;
    for (; len < text.len; len++) {
        unsigned char c = bytes[len];
        if (c <= ' ' || c == '<' || c == '>' || c == '"' || (c >= lead_of_u2000 && !in_wide_host))
            break;
        in_wide_host &= c != '/';
    }
    while (len > host && strchr(".,;:!?')]}*", text.data[len - 1]) != NULL)
        len--;
    return len;
}

/* The offset of the next ":/" or "w.", or the end. */
static size_t find_url_mark(struct span text, size_t at)
{
    for (; at + sizeof(block) < text.len; at += sizeof(block)) {
        block here = block_at(text.data + at), next = block_at(text.data + at + 1);
        size_t found =
            block_first(((here == ':') & (next == '/')) | (((here | 0x20) == 'w') & (next == '.')));
        if (found < sizeof(block))
            return at + found;
    }
    while (at < text.len && text.data[at] != ':' && ascii_lower(text.data[at]) != 'w')
        at++;
    return at;
}

/* Drops what stands before the next URL, and gives the length of its scheme or "www.". */
static size_t skip_to_url(struct span *rest)
{
    static const struct {
        const char *text;
        size_t mark; /* where find_url_mark() stops in it */
    } starts[] = { { "http://", 4 }, { "https://", 5 }, { "www.", 2 }, { "ftp://", 3 } };
    for (size_t at = 0; (at = find_url_mark(*rest, at)) < rest->len; at++) {
        for (size_t i = 0; i < COUNT_OF(starts); i++) {
            struct span url = *rest;
            if (at < starts[i].mark)
                continue;
            struct span before = span_take(&url, at - starts[i].mark);
            bool inside_word = before.len > 0 && ascii_is_alnum(before.data[before.len - 1]);
            if (span_starts_fold(url, starts[i].text) && (rest->data[at] == ':' || !inside_word)) {
                *rest = url;
                return strlen(starts[i].text);
            }
        }
    }
    return 0;
}

void plain_add_links(const struct plain *plain, struct sample_builder *builder)
{
    struct span text = bounded_since(plain->out, plain->start);
    for (size_t host; (host = skip_to_url(&text)) > 0;) {
        struct span url = span_take(&text, url_length(text, host));
        if (url.len > host)
            builder_add_link(builder, "text", url, LITERAL(""));
    }
}
