/* Each state is a function. It takes bytes off *rest, which is not empty, or sets a new state. */
#include "mail/html/html.h"

#include <stdlib.h>

#include "mail/block.h"
#include "mail/html/entity.h"
#include "mail/html/page.h"

typedef void state_fn(struct html *html, struct span *rest);

struct html {
    state_fn *state, *after_entity;
    union name name; /* of the tag or attribute being read */
    size_t name_len;
    union name tag;
    bool is_end_tag;
    char quote;      /* around the attribute value, or 0 */
    unsigned dashes; /* just read in a comment or at its start */
    bool raw_has_entities;
    char raw_end[sizeof(union name) + 2]; /* what may be the end tag of raw text, so far */
    size_t raw_end_len;
    struct entity entity;
    struct page page;
    struct nesting nesting;
};

static state_fn in_text, in_entity, after_less_than, after_end_slash, in_tag_name, before_attribute,
    after_tag_slash, in_attribute_name, after_attribute_name, before_value, in_quoted_value,
    in_bare_value, after_bang, at_comment_start, in_comment, after_comment_bang, in_bogus_comment,
    in_raw_text, in_raw_end;

struct html *html_new(struct sample_builder *builder, struct bounded_text *out)
{
    struct html *html = malloc(sizeof *html);
    if (html == NULL)
        return NULL;
    memset(html, 0, offsetof(struct html, page));
    html->state = in_text;
    page_init(&html->page, builder, out, &html->nesting);
    return html;
}

static char take_byte(struct span *rest)
{
    rest->len--;
    return *rest->data++;
}

static void skip_spaces(struct span *rest)
{
    while (rest->len > 0 && ascii_is_space(rest->data[0]))
        take_byte(rest);
}

/* Takes what stands before the first a or b. */
static struct span take_before(struct span *rest, char a, char b)
{
    size_t len = 0;
    for (; len + sizeof(block) <= rest->len; len += sizeof(block)) {
        block here = block_at(rest->data + len);
        size_t found = block_first((here == (signed char)a) | (here == (signed char)b));
        if (found < sizeof(block))
            return span_take(rest, len + found);
    }
    while (len < rest->len && rest->data[len] != a && rest->data[len] != b)
        len++;
    return span_take(rest, len);
}

static bool take_if(struct span *rest, char c)
{
    bool found = rest->len > 0 && rest->data[0] == c;
    if (found)
        take_byte(rest);
    return found;
}

static void write_text(void *context, struct span text)
{
    struct html *html = context;
    if (text.len > 0)
        page_add_text(&html->page, text);
}

static void write_value(void *context, struct span text)
{
    struct html *html = context;
    if (!html->is_end_tag)
        page_add_value(&html->page, text);
}

static void begin_entity(struct html *html, bool in_attribute)
{
    html->entity = (struct entity){ .in_attribute = in_attribute };
    html->after_entity = html->state;
    html->state = in_entity;
}

static void in_entity(struct html *html, struct span *rest)
{
    struct sink out = { html->entity.in_attribute ? write_value : write_text, html };
    if (entity_feed(&html->entity, rest, out))
        html->state = html->after_entity;
}

static void in_text(struct html *html, struct span *rest)
{
    if (rest->data[0] != '<')
        write_text(html, take_before(rest, '<', '&'));
    if (take_if(rest, '<'))
        html->state = after_less_than;
    else if (take_if(rest, '&'))
        begin_entity(html, false);
}

static void begin_name(struct html *html, state_fn *state)
{
    html->name = (union name){ 0 };
    html->name_len = 0;
    html->state = state;
}

/* True once the name has ended, at white space, '/', '>' or `stop`. */
static bool read_name(struct html *html, struct span *rest, char stop)
{
    const struct span text = *rest;
    size_t i = 0, len = html->name_len;
    for (; i < text.len; i++) {
        char c = text.data[i];
        if (ascii_is_letter(c))
            c |= 0x20;
        else if (c == '>' || c == stop || ascii_is_space(c) || c == '/')
            break;
        else if (c <= ' ' || c >= 0x7f)
            c = '?';
        if (len < sizeof html->name.text - 1)
            html->name.text[len++] = c;
    }
    html->name_len = len;
    span_take(rest, i);
    return rest->len > 0;
}

static void after_less_than(struct html *html, struct span *rest)
{
    html->is_end_tag = false;
    html->dashes = 0;
    if (ascii_is_letter(rest->data[0])) {
        begin_name(html, in_tag_name);
    } else if (take_if(rest, '/')) {
        html->state = after_end_slash;
    } else if (take_if(rest, '!')) {
        html->state = after_bang;
    } else if (take_if(rest, '?')) {
        html->state = in_bogus_comment;
    } else {
        write_text(html, LITERAL("<"));
        html->state = in_text;
    }
}

static void after_end_slash(struct html *html, struct span *rest)
{
    html->is_end_tag = true;
    begin_name(html, ascii_is_letter(rest->data[0]) ? in_tag_name : in_bogus_comment);
}

static void in_tag_name(struct html *html, struct span *rest)
{
    if (!read_name(html, rest, '>'))
        return;
    html->tag = html->name;
    if (!html->is_end_tag)
        page_begin_tag(&html->page, &html->tag);
    html->state = before_attribute;
}

static void end_tag(struct html *html, bool after_slash)
{
    html->state = in_text;
    if (html->is_end_tag) {
        page_close(&html->page, &html->tag);
        return;
    }
    unsigned traits = page_open(&html->page);
    html->raw_has_entities = (traits & TAG_ESCAPABLE) != 0;
    if (after_slash && page_is_foreign(&html->page))
        page_close(&html->page, &html->tag);
    else if ((traits & (TAG_RAW | TAG_ESCAPABLE)) != 0)
        html->state = in_raw_text;
}

static void before_attribute(struct html *html, struct span *rest)
{
    skip_spaces(rest);
    if (take_if(rest, '>')) {
        end_tag(html, false);
    } else if (take_if(rest, '/')) {
        html->state = after_tag_slash;
    } else if (rest->len > 0) {
        begin_name(html, in_attribute_name);
        if (take_if(rest, '='))
            html->name.text[html->name_len++] = '=';
    }
}

static void after_tag_slash(struct html *html, struct span *rest)
{
    html->state = before_attribute;
    if (take_if(rest, '>'))
        end_tag(html, true);
}

static void in_attribute_name(struct html *html, struct span *rest)
{
    if (!read_name(html, rest, '='))
        return;
    if (!html->is_end_tag)
        page_begin_attribute(&html->page, &html->name);
    html->state = after_attribute_name;
}

static void after_attribute_name(struct html *html, struct span *rest)
{
    skip_spaces(rest);
    if (rest->len > 0)
        html->state = take_if(rest, '=') ? before_value : before_attribute;
}

static void before_value(struct html *html, struct span *rest)
{
    skip_spaces(rest);
    if (rest->len == 0)
        return;
    html->quote = rest->data[0];
    html->state = take_if(rest, '"') || take_if(rest, '\'') ? in_quoted_value : in_bare_value;
}

static void in_quoted_value(struct html *html, struct span *rest)
{
    write_value(html, take_before(rest, html->quote, '&'));
    if (take_if(rest, html->quote))
        html->state = before_attribute;
    else if (take_if(rest, '&'))
        begin_entity(html, true);
}

static void in_bare_value(struct html *html, struct span *rest)
{
    size_t len = 0;
    while (len < rest->len && !ascii_is_space(rest->data[len]) && rest->data[len] != '>' &&
           rest->data[len] != '&')
        len++;
    write_value(html, span_take(rest, len));
    if (take_if(rest, '&'))
        begin_entity(html, true);
    else if (rest->len > 0)
        html->state = before_attribute;
}

static void after_bang(struct html *html, struct span *rest)
{
    if (!take_if(rest, '-')) {
        html->state = in_bogus_comment;
    } else if (++html->dashes == 2) {
        html->dashes = 0;
        html->state = at_comment_start;
    }
}

/* "<!-->" and "<!--->" are whole comments. */
static void at_comment_start(struct html *html, struct span *rest)
{
    if (take_if(rest, '>'))
        html->state = in_text;
    else if (html->dashes == 0 && take_if(rest, '-'))
        html->dashes = 1;
    else
        html->state = in_comment;
}

static void in_comment(struct html *html, struct span *rest)
{
    if (take_if(rest, '-')) {
        html->dashes += html->dashes < 2;
        return;
    }
    if (html->dashes == 2 && take_if(rest, '>'))
        html->state = in_text;
    else if (html->dashes == 2 && take_if(rest, '!'))
        html->state = after_comment_bang;
    else
        span_take(rest, span_find(*rest, '-'));
    html->dashes = 0;
}

static void after_comment_bang(struct html *html, struct span *rest)
{
    html->state = take_if(rest, '>') ? in_text : in_comment;
}

static void in_bogus_comment(struct html *html, struct span *rest)
{
    span_take(rest, span_find(*rest, '>'));
    if (take_if(rest, '>'))
        html->state = in_text;
}

static void in_raw_text(struct html *html, struct span *rest)
{
    write_text(html, take_before(rest, '<', html->raw_has_entities ? '&' : '<'));
    if (take_if(rest, '<')) {
        html->raw_end[0] = '<';
        html->raw_end_len = 1;
        html->state = in_raw_end;
    } else if (html->raw_has_entities && take_if(rest, '&')) {
        begin_entity(html, false);
    }
}

static void in_raw_end(struct html *html, struct span *rest)
{
    char c = rest->data[0];
    char wanted = html->raw_end_len == 1 ? '/' : html->tag.text[html->raw_end_len - 2];
    if (wanted != '\0' && ascii_lower(c) == wanted) {
        html->raw_end[html->raw_end_len++] = take_byte(rest);
    } else if (wanted == '\0' && (ascii_is_space(c) || c == '/' || c == '>') &&
               !NAME_IS(&html->tag, "plaintext")) {
        html->is_end_tag = true;
        html->state = before_attribute;
    } else {
        write_text(html, (struct span){ html->raw_end, html->raw_end_len });
        html->state = in_raw_text;
    }
}

void html_feed(struct html *html, struct span text)
{
    while (text.len > 0)
        html->state(html, &text);
}

void html_finish(struct html *html)
{
    if (html->state == in_entity && !html->entity.in_attribute)
        in_entity(html, &LITERAL(" ")); /* which ends the reference, and is not taken */
    else if (html->state == after_less_than)
        write_text(html, LITERAL("<"));
    page_finish(&html->page);
    free(html);
}
