#include "mail/mime/syntax.h"

#include "base/text.h"
#include "mail/bounds.h"
#include "mail/mime/charset.h"
#include "mail/url.h"

/* Takes a whole quoted string or comment, or else one byte. */
static struct span take_item(struct span *rest)
{
    char opener = rest->data[0];
    size_t len = 1;
    for (size_t depth = opener == '"' || opener == '('; depth > 0 && len < rest->len; len++) {
        char c = rest->data[len];
        if (c == '\\')
            len++;
        else if (c == (opener == '(' ? ')' : '"'))
            depth--;
        else if (c == opener)
            depth++;
    }
    return span_take(rest, len);
}

static bool is_among(char c, const char *set)
{
    for (; *set != '\0'; set++)
        if (*set == c)
            return true;
    return false;
}

static struct span take_until(struct span *rest, const char *stops)
{
    struct span head = *rest;
    while (rest->len > 0 && !is_among(rest->data[0], stops))
        take_item(rest);
    head.len -= rest->len;
    return head;
}

struct span syntax_cut(struct span *rest, const char *separators)
{
    struct span head = take_until(rest, separators);
    span_take(rest, 1);
    return head;
}

static void skip_blanks(struct span *rest)
{
    while (rest->len > 0 && (ascii_is_space(rest->data[0]) || rest->data[0] == '('))
        take_item(rest);
}

struct span syntax_take_word(struct span *rest)
{
    skip_blanks(rest);
    return take_until(rest, " \t\r\n(;");
}

/* Appends the inside of a quoted string or a comment. */
static void add_inside(struct buf *out, struct span item)
{
    char closer = item.data[0] == '(' ? ')' : '"';
    char *room = buf_reserve(out, item.len);
    for (size_t i = 1; room != NULL && i < item.len; i++) {
        if (item.data[i] == '\\' && i + 1 < item.len)
            i++;
        else if (item.data[i] == closer && i + 1 == item.len)
            break;
        out->data[out->len++] = item.data[i];
    }
}

/* Appends text without comments, quotation marks and their backslashes. */
static void add_unquoted(struct buf *out, struct span text)
{
    while (text.len > 0) {
        struct span plain = take_until(&text, "\"(");
        buf_add(out, plain.data, plain.len);
        if (text.len == 0)
            break;
        struct span item = take_item(&text);
        if (item.data[0] == '"')
            add_inside(out, item);
    }
}

/* The same, but with the comments, since mail clients show them as part of a name. */
static void add_phrase(struct buf *out, struct span text)
{
    while (text.len > 0) {
        add_unquoted(out, take_until(&text, "("));
        struct span comment = text.len > 0 ? take_item(&text) : text;
        buf_add(out, comment.data, comment.len);
    }
}

/* Takes the value of a parameter. Senders leave spaces and brackets in it unquoted. */
static struct span take_value(struct span *rest)
{
    skip_blanks(rest);
    if (rest->len > 0 && rest->data[0] == '"')
        return take_item(rest);
    struct span value = span_take(rest, span_find(*rest, ';'));
    value.len = span_search(value, LITERAL(" ("));
    return span_trim(value);
}

static void add_value(struct buf *out, struct span value)
{
    if (value.len > 0 && value.data[0] == '"')
        add_inside(out, value);
    else
        buf_add(out, value.data, value.len);
}

/* One piece of a parameter in the form of RFC 2231. */
struct section {
    struct span value;
    bool extended; /* percent-encoded and, if it is the first, led by charset'language' */
};

static void add_sections(struct buf *out, const struct section *sections, size_t count)
{
    struct buf bytes = { 0 };
    struct span label = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct span value = sections[i].value;
        if (!sections[i].extended) {
            add_value(&bytes, value);
            continue;
        }
        if (value.len >= 2 && value.data[0] == '"')
            value = (struct span){ value.data + 1, value.len - 2 };
        if (i == 0 && span_has(value, "'")) {
            label = span_cut(&value, '\'');
            span_cut(&value, '\'');
        }
        url_add_decoded(&bytes, value);
    }
    struct charset charset;
    charset_begin(&charset, label, sink_to_buf(out));
    charset_feed(&charset, buf_span(&bytes));
    out->failed |= !charset_finish(&charset) || bytes.failed;
    buf_free(&bytes);
}

/* Files a value under the suffix of its name: "*", "*N" or "*N*". */
static void add_section(struct section *sections, size_t *count, struct span suffix,
                        struct span value)
{
    bool extended = suffix.data[suffix.len - 1] == '*';
    span_take(&suffix, 1);
    struct span digits = span_cut(&suffix, '*');
    int64_t number = 0;
    if (digits.len > 0 && !text_to_int(digits, 0, LIMIT_PARAMETER_SECTIONS - 1, &number))
        return;
    while (*count <= (size_t)number)
        sections[(*count)++] = (struct section){ 0 };
    sections[number] = (struct section){ value, extended };
}

bool syntax_add_parameter(struct buf *out, struct span value, const char *name)
{
    struct section sections[LIMIT_PARAMETER_SECTIONS];
    size_t count = 0;
    struct span plain = { 0 };
    bool has_plain = false;

    syntax_take_word(&value);
    while (value.len > 0) {
        skip_blanks(&value);
        struct span key = span_trim(take_until(&value, "=;"));
        if (!span_equal(span_take(&value, 1), LITERAL("=")))
            continue;
        struct span found = take_value(&value);
        if (!span_starts_fold(key, name))
            continue;
        span_take(&key, strlen(name));
        if (key.len > 0 && key.data[0] == '*')
            add_section(sections, &count, key, found);
        else if (key.len == 0 && !has_plain)
            plain = found, has_plain = true;
    }
    if (count > 0)
        add_sections(out, sections, count);
    else
        add_value(out, plain);
    return count > 0 || has_plain;
}

void syntax_take_mailbox(struct buf *address, struct buf *name, struct span *list)
{
    /* A comma ends the mailbox only after an address: senders leave "Doe, Ann" unquoted. */
    struct span head = take_until(list, "<@");
    if (span_starts(*list, "@"))
        head.len += take_until(list, "<,;").len;

    if (span_equal(span_take(list, 1), LITERAL("<"))) {
        add_phrase(name, head);
        add_unquoted(address, span_trim(syntax_cut(list, ">")));
        struct span after = *list;
        skip_blanks(list);
        add_phrase(name, span_take(&after, after.len - list->len));
        span_take(list, span_starts(*list, ",") || span_starts(*list, ";"));
        return;
    }
    struct span after_group = head;
    syntax_cut(&after_group, ":");
    if (after_group.len > 0)
        head = after_group;
    add_unquoted(span_has(head, "@") ? address : name, head);
    take_until(&head, "(");
    if (head.len > 0)
        add_inside(name, take_item(&head));
}
