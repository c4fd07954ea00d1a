/* Each state is a function. It takes bytes off *rest, which is not empty, or sets a new state. */
#include "mail/html/scanner.h"

#include "mail/block.h"

static state_fn in_text, in_entity, after_less_than, after_end_slash, in_tag_name, before_attribute,
    after_tag_slash, in_attribute_name, after_attribute_name, before_value, in_quoted_value,
    in_bare_value, after_bang, at_comment_start, in_comment, after_comment_bang, in_bogus_comment,
    in_raw_text, in_raw_end;

void scanner_init(struct scanner *scanner, struct page *page)
{
    *scanner = (struct scanner){ .state = in_text, .page = page };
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
    struct scanner *scanner = context;
    if (text.len > 0)
        page_add_text(scanner->page, text);
}

static void write_value(void *context, struct span text)
{
    struct scanner *scanner = context;
    if (!scanner->is_end_tag)
        page_add_value(scanner->page, text);
}

static void begin_entity(struct scanner *scanner, bool in_attribute)
{
    scanner->entity = (struct entity){ .in_attribute = in_attribute };
    scanner->after_entity = scanner->state;
    scanner->state = in_entity;
}

static void in_entity(struct scanner *scanner, struct span *rest)
{
    struct sink out = { scanner->entity.in_attribute ? write_value : write_text, scanner };
    if (entity_feed(&scanner->entity, rest, out))
        scanner->state = scanner->after_entity;
}

static void in_text(struct scanner *scanner, struct span *rest)
{
    if (rest->data[0] != '<')
        write_text(scanner, take_before(rest, '<', '&'));
    if (take_if(rest, '<'))
        scanner->state = after_less_than;
    else if (take_if(rest, '&'))
        begin_entity(scanner, false);
}

static void begin_name(struct scanner *scanner, state_fn *state)
{
    scanner->name = (union name){ 0 };
    scanner->name_len = 0;
    scanner->state = state;
}

/* True once the name has ended, at white space, '/', '>' or `stop`. */
static bool read_name(struct scanner *scanner, struct span *rest, char stop)
{
    const struct span text = *rest;
    size_t i = 0, len = scanner->name_len;
    for (; i < text.len; i++) {
        char c = text.data[i];
        if (ascii_is_letter(c))
            c |= 0x20;
        else if (c == '>' || c == stop || ascii_is_space(c) || c == '/')
            break;
        else if (c <= ' ' || c >= 0x7f)
            c = '?';
        if (len < sizeof scanner->name.text - 1)
            scanner->name.text[len++] = c;
    }
    scanner->name_len = len;
    span_take(rest, i);
    return rest->len > 0;
}

static void after_less_than(struct scanner *scanner, struct span *rest)
{
    scanner->is_end_tag = false;
    scanner->dashes = 0;
    if (ascii_is_letter(rest->data[0])) {
        begin_name(scanner, in_tag_name);
    } else if (take_if(rest, '/')) {
        scanner->state = after_end_slash;
    } else if (take_if(rest, '!')) {
        scanner->state = after_bang;
    } else if (take_if(rest, '?')) {
        scanner->state = in_bogus_comment;
    } else {
        write_text(scanner, LITERAL("<"));
        scanner->state = in_text;
    }
}

static void after_end_slash(struct scanner *scanner, struct span *rest)
{
    scanner->is_end_tag = true;
    begin_name(scanner, ascii_is_letter(rest->data[0]) ? in_tag_name : in_bogus_comment);
}

static void in_tag_name(struct scanner *scanner, struct span *rest)
{
    if (!read_name(scanner, rest, '>'))
        return;
    scanner->tag = scanner->name;
    if (!scanner->is_end_tag)
        page_begin_tag(scanner->page, &scanner->tag);
    scanner->state = before_attribute;
}

static void end_tag(struct scanner *scanner, bool after_slash)
{
    scanner->state = in_text;
    if (scanner->is_end_tag) {
        page_close(scanner->page, &scanner->tag);
        return;
    }
    unsigned traits = page_open(scanner->page);
    scanner->raw_has_entities = (traits & TAG_ESCAPABLE) != 0;
    if (after_slash && page_is_foreign(scanner->page))
        page_close(scanner->page, &scanner->tag);
    else if ((traits & (TAG_RAW | TAG_ESCAPABLE)) != 0)
        scanner->state = in_raw_text;
}

static void before_attribute(struct scanner *scanner, struct span *rest)
{
    skip_spaces(rest);
    if (take_if(rest, '>')) {
        end_tag(scanner, false);
    } else if (take_if(rest, '/')) {
        scanner->state = after_tag_slash;
    } else if (rest->len > 0) {
        begin_name(scanner, in_attribute_name);
        if (take_if(rest, '='))
            scanner->name.text[scanner->name_len++] = '=';
    }
}

static void after_tag_slash(struct scanner *scanner, struct span *rest)
{
    scanner->state = before_attribute;
    if (take_if(rest, '>'))
        end_tag(scanner, true);
}

static void in_attribute_name(struct scanner *scanner, struct span *rest)
{
    if (!read_name(scanner, rest, '='))
        return;
    if (!scanner->is_end_tag)
        page_begin_attribute(scanner->page, &scanner->name);
    scanner->state = after_attribute_name;
}

static void after_attribute_name(struct scanner *scanner, struct span *rest)
{
    skip_spaces(rest);
    if (rest->len > 0)
        scanner->state = take_if(rest, '=') ? before_value : before_attribute;
}

static void before_value(struct scanner *scanner, struct span *rest)
{
    skip_spaces(rest);
    if (rest->len == 0)
        return;
    scanner->quote = rest->data[0];
    scanner->state = take_if(rest, '"') || take_if(rest, '\'') ? in_quoted_value : in_bare_value;
}

static void in_quoted_value(struct scanner *scanner, struct span *rest)
{
    write_value(scanner, take_before(rest, scanner->quote, '&'));
    if (take_if(rest, scanner->quote))
        scanner->state = before_attribute;
    else if (take_if(rest, '&'))
        begin_entity(scanner, true);
}

static void in_bare_value(struct scanner *scanner, struct span *rest)
{
    size_t len = 0;
    while (len < rest->len && !ascii_is_space(rest->data[len]) && rest->data[len] != '>' &&
           rest->data[len] != '&')
        len++;
    write_value(scanner, span_take(rest, len));
    if (take_if(rest, '&'))
        begin_entity(scanner, true);
    else if (rest->len > 0)
        scanner->state = before_attribute;
}

static void after_bang(struct scanner *scanner, struct span *rest)
{
    if (!take_if(rest, '-')) {
        scanner->state = in_bogus_comment;
    } else if (++scanner->dashes == 2) {
        scanner->dashes = 0;
        scanner->state = at_comment_start;
    }
}

/* "<!-->" and "<!--->" are whole comments. */
static void at_comment_start(struct scanner *scanner, struct span *rest)
{
    if (take_if(rest, '>'))
        scanner->state = in_text;
    else if (scanner->dashes == 0 && take_if(rest, '-'))
        scanner->dashes = 1;
    else
        scanner->state = in_comment;
}

static void in_comment(struct scanner *scanner, struct span *rest)
{
    if (take_if(rest, '-')) {
        scanner->dashes += scanner->dashes < 2;
        return;
    }
    if (scanner->dashes == 2 && take_if(rest, '>'))
        scanner->state = in_text;
    else if (scanner->dashes == 2 && take_if(rest, '!'))
        scanner->state = after_comment_bang;
    else
        span_take(rest, span_find(*rest, '-'));
    scanner->dashes = 0;
}

static void after_comment_bang(struct scanner *scanner, struct span *rest)
{
    scanner->state = take_if(rest, '>') ? in_text : in_comment;
}

static void in_bogus_comment(struct scanner *scanner, struct span *rest)
{
    span_take(rest, span_find(*rest, '>'));
    if (take_if(rest, '>'))
        scanner->state = in_text;
}

static void in_raw_text(struct scanner *scanner, struct span *rest)
{
    write_text(scanner, take_before(rest, '<', scanner->raw_has_entities ? '&' : '<'));
    if (take_if(rest, '<')) {
        scanner->raw_end[0] = '<';
        scanner->raw_end_len = 1;
        scanner->state = in_raw_end;
    } else if (scanner->raw_has_entities && take_if(rest, '&')) {
        begin_entity(scanner, false);
    }
}

static void in_raw_end(struct scanner *scanner, struct span *rest)
{
    char c = rest->data[0];
    char wanted = scanner->raw_end_len == 1 ? '/' : scanner->tag.text[scanner->raw_end_len - 2];
    if (wanted != '\0' && ascii_lower(c) == wanted) {
        scanner->raw_end[scanner->raw_end_len++] = take_byte(rest);
    } else if (wanted == '\0' && (ascii_is_space(c) || c == '/' || c == '>') &&
               !NAME_IS(&scanner->tag, "plaintext")) {
        scanner->is_end_tag = true;
        scanner->state = before_attribute;
    } else {
        write_text(scanner, (struct span){ scanner->raw_end, scanner->raw_end_len });
        scanner->state = in_raw_text;
    }
}

void scanner_feed(struct scanner *scanner, struct span text)
{
    while (text.len > 0)
        scanner->state(scanner, &text);
}

void scanner_finish(struct scanner *scanner)
{
    if (scanner->state == in_entity && !scanner->entity.in_attribute)
        in_entity(scanner, &LITERAL(" ")); /* which ends the reference, and is not taken */
    else if (scanner->state == after_less_than)
        write_text(scanner, LITERAL("<"));
    page_finish(scanner->page);
}
