/* The result is HTML in the document's code page, since that form can hold both its bytes and, as
 * character references, its Unicode. */
#include "tools/extract/rtf.h"

#include <stdio.h>

#include "mail/bounds.h"

#define MAX_DEPTH 64 /* deeper groups share the state of the last */
#define MAX_DIGITS 9

/* What lasts until a group's closing brace. */
struct group {
    bool skipped;  /* fonts, pictures and the like */
    bool optional; /* it began with \*, so it is skipped unless its first word is known */
    bool is_html;  /* original markup */
    bool rtf_only; /* a stand-in for such markup */
    long fallback; /* how many characters follow \u for readers without Unicode */
};

struct reader {
    struct span rest;
    struct buf html;
    struct group groups[MAX_DEPTH];
    size_t depth;
    long code_page, to_skip;
};

static struct group *current_group(struct reader *reader)
{
    return &reader->groups[reader->depth < MAX_DEPTH ? reader->depth : MAX_DEPTH - 1];
}

static bool is_shown(const struct group *group)
{
    return !group->skipped && !group->optional && (group->is_html || !group->rtf_only);
}

static void add_byte(struct reader *reader, char c)
{
    const struct group *group = current_group(reader);
    if (reader->to_skip > 0)
        reader->to_skip--;
    else if (is_shown(group) && !group->is_html && (c == '<' || c == '&'))
        buf_add_text(&reader->html, c == '<' ? "&lt;" : "&amp;");
    else if (is_shown(group))
        buf_add_char(&reader->html, c);
}

static bool is_among(struct span word, const char *words)
{
    for (struct span rest = span_of(words); rest.len > 0;)
        if (span_equal(word, span_cut(&rest, ' ')))
            return true;
    return false;
}

static void apply_word(struct reader *reader, struct span word, long number)
{
    struct group *group = current_group(reader);
    /* A field's instruction has the target of a link. */
    group->skipped |= group->optional ? !is_among(word, "htmltag fldinst")
                                      : is_among(word, "fonttbl colortbl stylesheet info pict");
    group->optional = false;
    if (span_is(word, "u")) {
        if (is_shown(group))
            buf_printf(&reader->html, "&#%u;", (unsigned)number & 0xFFFF);
        reader->to_skip = group->fallback;
    } else if (span_is(word, "uc")) {
        group->fallback = number;
    } else if (span_is(word, "bin")) {
        span_take(&reader->rest, number > 0 ? (size_t)number : 0);
    } else if (span_is(word, "ansicpg")) {
        reader->code_page = number;
    } else if (span_is(word, "htmlrtf")) {
        group->rtf_only = number != 0;
    } else if (span_is(word, "htmltag")) {
        group->is_html = true;
    } else if (is_among(word, "par line tab cell row page emdash endash bullet fldinst fldrslt")) {
        add_byte(reader, ' ');
    }
}

static bool take_char(struct span *rest, char c)
{
    return rest->len > 0 && rest->data[0] == c && span_take(rest, 1).len > 0;
}

static struct span take_while(struct span *rest, bool (*fits)(char c))
{
    size_t len = 0;
    while (len < rest->len && fits(rest->data[len]))
        len++;
    return span_take(rest, len);
}

/* A word without a number switches something on, so that is 1. */
static long take_number(struct span *rest)
{
    bool negative = take_char(rest, '-');
    struct span digits = take_while(rest, ascii_is_digit);
    long number = digits.len == 0;
    for (size_t i = 0; i < digits.len && i < MAX_DIGITS; i++)
        number = number * 10 + (digits.data[i] - '0');
    return negative ? -number : number;
}

/* Takes what follows a backslash. */
static void take_control(struct reader *reader)
{
    struct span *rest = &reader->rest, word = take_while(rest, ascii_is_letter);
    if (word.len > 0) {
        long number = take_number(rest);
        take_char(rest, ' ');
        apply_word(reader, word, number);
    } else if (take_char(rest, '\'')) {
        struct span hex = span_take(rest, 2);
        if (hex.len == 2)
            add_byte(reader, (char)((unsigned)ascii_hex_value(hex.data[0]) << 4 |
                                    (unsigned)ascii_hex_value(hex.data[1])));
    } else if (take_char(rest, '*')) {
        current_group(reader)->optional = true;
    } else if (rest->len > 0) {
        char symbol = span_take(rest, 1).data[0];
        if (symbol == '\\' || symbol == '{' || symbol == '}')
            add_byte(reader, symbol);
        else if (symbol != '-') /* which only allows a hyphen */
            add_byte(reader, ' ');
    }
}

void rtf_extract(struct output *output, struct span rtf)
{
    struct reader reader = { rtf, .groups[0].fallback = 1, .code_page = 1252 };
    while (reader.rest.len > 0 && reader.html.len < LIMIT_HTML_HELD) {
        char c = span_take(&reader.rest, 1).data[0];
        if (c == '\\') {
            take_control(&reader);
        } else if (c == '{') {
            struct group outer = *current_group(&reader);
            reader.depth++;
            *current_group(&reader) = outer;
        } else if (c == '}') {
            reader.depth -= reader.depth > 0;
            reader.to_skip = 0;
        } else if (c != '\r' && c != '\n' && c != '\0') {
            add_byte(&reader, c);
        }
    }
    char charset[sizeof "cp-" + MAX_DIGITS];
    snprintf(charset, sizeof charset, "cp%d", (int)reader.code_page);
    output_text(output, RECORD_HTML, charset, buf_span(&reader.html));
    buf_free(&reader.html);
}
