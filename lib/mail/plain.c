#include "mail/plain.h"

#include "mail/stream.h"
#include "mail/syntax.h"

static bool has_parameter(struct span content_type, const char *name, const char *wanted)
{
    struct buf value = { 0 };
    syntax_add_parameter(&value, content_type, name);
    bool found = span_is_fold(buf_span(&value), wanted);
    buf_free(&value);
    return found;
}

void plain_begin(struct plain *plain, struct passage *out, struct span content_type)
{
    *plain = (struct plain){ .out = out, .start = out->buf.len };
    plain->flowed = has_parameter(content_type, "format", "flowed");
    plain->delete_space = plain->flowed && has_parameter(content_type, "delsp", "yes");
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
        passage_break(plain->out, ' ');
    plain->held_space = text.data[text.len - 1] == ' ';
    text.len -= plain->held_space;
    passage_add(plain->out, text);
}

static void end_flowed_line(struct plain *plain)
{
    if (!plain->held_space || !plain->delete_space)
        passage_break(plain->out, plain->held_space ? ' ' : '\n');
    plain->continuing = plain->held_space;
    plain->held_space = false;
}

void plain_feed(struct plain *plain, struct span text)
{
    if (!plain->flowed) {
        passage_add_lines(plain->out, text);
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

static bool ends_url(char c)
{
    return c <= ' ' || c >= 0x7f || c == '<' || c == '>' || c == '"';
}

/* The length of the URL at the start of text. Letters outside ASCII belong to it only in the
 * host, as Chinese and Japanese prose goes on after a URL without a space. */
static size_t url_length(struct span text, size_t host)
{
    size_t len = host;
    while (len < text.len && (unsigned char)text.data[len] > 0x7f)
        while (++len < text.len && text.data[len] == '.')
            ;
    while (len < text.len && !ends_url(text.data[len]))
        len++;
    while (len > host && strchr(".,;:!?')]}*", text.data[len - 1]) != NULL)
        len--;
    return len;
}

/* Where the next URL starts, and how far into it its host does. */
static size_t find_url(struct span text, size_t *host)
{
    static const char *const schemes[] = { "https://", "http://", "ftp://" };
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] != '.' && text.data[i] != ':')
            continue;
        if (text.data[i] == '.') {
            *host = 4;
            if (i >= 3 && ascii_lower(text.data[i - 1]) == 'w' &&
                strncasecmp(text.data + i - 3, "www", 3) == 0 &&
                (i == 3 || !ascii_is_alnum(text.data[i - 4])))
                return i - 3;
            continue;
        }
        for (size_t s = 0; s < COUNT_OF(schemes); s++) {
            *host = strlen(schemes[s]);
            size_t start = i + 3 - *host;
            if (i + 3 >= *host &&
                span_starts_fold((struct span){ text.data + start, text.len - start }, schemes[s]))
                return start;
        }
    }
    return text.len;
}

void plain_add_links(const struct plain *plain, struct draft *draft)
{
    struct span text = passage_since(plain->out, plain->start);
    for (;;) {
        size_t host = 0;
        span_take(&text, find_url(text, &host));
        if (text.len == 0)
            return;
        struct span url = span_take(&text, url_length(text, host));
        if (url.len > host)
            draft_add_link(draft, "text", url, LITERAL(""));
    }
}
