#include "mail/html/css.h"

static struct span take_item(struct css *css)
{
    struct span item = { css->item, css->len };
    css->len = 0;
    /* Old mail wraps its sheets in comment marks. */
    for (item = span_trim(item); !css->in_rule && css->sheet != NULL; item = span_trim(item)) {
        size_t len = span_starts_fold(item, "<!--") ? 4 : span_starts_fold(item, "-->") ? 3 : 0;
        if (span_take(&item, len).len == 0)
            break;
    }
    return item;
}

/* Escapes are replaced where they stand. */
static void end_declaration(struct css *css)
{
    struct span rest = { css->item, css->len };
    size_t len = span_take(&rest, span_find(rest, '\\')).len;
    while (rest.len > 0)
        css->item[len++] = value_take_character(&rest);
    css->len = len;
    style_declare(&css->style, take_item(css));
}

/* One that was cut short would match too much. */
static void end_selector(struct css *css)
{
    bool is_whole = css->len < sizeof css->item;
    struct span selector = take_item(css);
    if (is_whole)
        sheet_add_selector(css->sheet, selector);
}

static void end_rule(struct css *css)
{
    sheet_end_rule(css->sheet, css->style);
    css->style = (struct style){ 0 };
    css->in_rule = false;
}

bool css_is_for_screens(struct span query)
{
    return span_is_fold(query, "screen") || span_is_fold(query, "all") ||
           span_is_fold(query, "only screen");
}

/* The rules inside an at-rule count only if it holds for every screen. */
static void open_block(struct css *css)
{
    size_t len = css->len;
    struct span prelude = take_item(css);
    struct span query = prelude;
    if (span_is(span_cut(&query, ' '), "@media") && css_is_for_screens(query))
        return;
    if (css->in_rule || span_starts_fold(prelude, "@")) {
        css->skipped_blocks = 1;
        return;
    }
    css->len = len;
    end_selector(css);
    css->in_rule = true;
}

/* False if c is no delimiter here, and so is text. */
static bool take_punctuation(struct css *css, char c)
{
    bool in_declarations = css->sheet == NULL || css->in_rule;
    if (css->skipped_blocks > 0) {
        css->skipped_blocks += (size_t)((c == '{') - (c == '}'));
        css->len = 0;
    } else if (c == '{' && css->sheet != NULL) {
        open_block(css);
    } else if (c == ',' && !in_declarations && css->item[0] != '@') {
        end_selector(css);
    } else if (c == ';' || (c == '}' && css->sheet != NULL)) {
        if (in_declarations)
            end_declaration(css);
        css->len = 0;
        if (c == '}')
            end_rule(css);
    } else {
        return false;
    }
    return true;
}

static void add_to_item(struct css *css, char c)
{
    bool is_space = ascii_is_space(c);
    if (css->len < sizeof css->item &&
        !(is_space && (css->len == 0 || css->item[css->len - 1] == ' ')))
        css->item[css->len++] = is_space ? ' ' : ascii_lower(c);
}

static void take_byte(struct css *css, char c)
{
    char previous = css->previous;
    css->previous = c;
    if (css->in_comment) {
        css->in_comment = previous != '*' || c != '/';
        css->previous = css->in_comment ? c : ' ';
        return;
    }
    if (css->escaped || c == '\\') {
        css->escaped = !css->escaped;
        css->previous = ' ';
    } else if (css->quote != 0) {
        css->quote = c == css->quote || c == '\n' ? 0 : css->quote;
    } else if (c == '"' || c == '\'') {
        css->quote = c;
    } else if (c == '*' && previous == '/') {
        css->len -= css->len > 0 && css->item[css->len - 1] == '/';
        css->in_comment = true;
        css->previous = ' ';
        return;
    } else if (c == '(' || c == ')') {
        css->parentheses += c == '(' ? 1 : css->parentheses > 0 ? (size_t)-1 : 0;
    } else if (css->parentheses == 0 && take_punctuation(css, c)) {
        return;
    }
    add_to_item(css, c);
}

/* Most of CSS is such bytes, which change no state. */
static bool is_ordinary(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= ':') || c == '-';
}

void css_feed(struct css *css, struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        take_byte(css, text.data[i]);
        if (css->escaped || css->in_comment)
            continue;
        size_t len = css->len, start = i;
        for (; i + 1 < text.len && is_ordinary(text.data[i + 1]); i++)
            if (len < sizeof css->item)
                css->item[len++] = text.data[i + 1];
        css->len = len;
        if (i > start)
            css->previous = text.data[i];
    }
}

void css_finish(struct css *css)
{
    take_punctuation(css, css->sheet == NULL ? ';' : '}');
}
