#include "mail/html/css.h"

#include "mail/bounds.h"

static const uint64_t hash_start = 0xcbf29ce484222325;

/* FNV-1a. Mail is rendered in quirks mode, where the case of classes does not matter. */
static uint64_t hash_more(uint64_t hash, struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        hash = (hash ^ (uint8_t)ascii_lower(text.data[i])) * 0x100000001b3;
    return hash;
}

/* The index of the first rule whose key is not less. */
static size_t locate(const struct sheet *sheet, uint64_t key)
{
    size_t low = 0, count = sheet->rules.count;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (sheet->rules.items[middle].key < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static void add_rule(struct sheet *sheet, uint64_t key, struct style style)
{
    size_t count = sheet->rules.count, at = locate(sheet, key);
    if (at == count || sheet->rules.items[at].key != key) {
        /* Half of the room is kept for rules that hide. */
        if (count >= (style_apply(style, blank_page).hiding != 0 ? LIMIT_STYLE_RULES
                                                                 : LIMIT_STYLE_RULES / 2)) {
            sheet->truncated = true;
            return;
        }
        if (!array_add(&sheet->rules, (struct css_rule){ 0 }))
            return;
        struct css_rule *rules = sheet->rules.items;
        memmove(&rules[at + 1], &rules[at], (count - at) * sizeof rules[0]);
        rules[at] = (struct css_rule){ .key = key };
    }
    sheet->rules.items[at].order = ++sheet->rules_read;
    style_merge(&sheet->rules.items[at].style, style);
}

/* Rules of equal specificity, of which the later in the sheet wins. */
struct match {
    struct style style;
    size_t order;
};

static void match_rule(struct match *match, const struct sheet *sheet, uint64_t key)
{
    const struct css_rule *rules = sheet->rules.items;
    size_t at = locate(sheet, key);
    if (at == sheet->rules.count || rules[at].key != key)
        return;
    if (rules[at].order > match->order) {
        style_merge(&match->style, rules[at].style);
        match->order = rules[at].order;
    } else {
        struct style earlier = rules[at].style;
        style_merge(&earlier, match->style);
        match->style = earlier;
    }
}

/* Merges the rules for PREFIX + NAME, for each of the names. */
static void merge_rules(struct style *style, const struct sheet *sheet, uint64_t prefix,
                        struct span names)
{
    struct match match = { 0 };
    while (names.len > 0) {
        size_t len = 0;
        while (len < names.len && !ascii_is_space(names.data[len]))
            len++;
        if (len > 0)
            match_rule(&match, sheet, hash_more(prefix, (struct span){ names.data, len }));
        span_take(&names, len + 1);
    }
    style_merge(style, match.style);
}

struct style sheet_style(const struct sheet *sheet, struct span tag, struct span classes,
                         struct span id)
{
    struct style style = { 0 };
    if (sheet->rules.count == 0)
        return style;
    uint64_t tag_hash = hash_more(hash_start, tag);
    merge_rules(&style, sheet, hash_start, LITERAL("*"));
    merge_rules(&style, sheet, hash_start, tag);
    merge_rules(&style, sheet, hash_more(hash_start, LITERAL(".")), classes);
    merge_rules(&style, sheet, hash_more(tag_hash, LITERAL(".")), classes);
    merge_rules(&style, sheet, hash_more(hash_start, LITERAL("#")), id);
    merge_rules(&style, sheet, hash_more(tag_hash, LITERAL("#")), id);
    return style;
}

/* Replaces escapes such as \6e where they stand, and gives the new length. */
static size_t unescape(char *text, size_t len)
{
    size_t out = span_find((struct span){ text, len }, '\\');
    for (size_t i = out; i < len;) {
        bool is_escape = text[i] == '\\' && i + 1 < len;
        i += is_escape;
        if (!is_escape || ascii_hex_value(text[i]) < 0) {
            text[out++] = text[i++];
            continue;
        }
        int value = 0;
        for (size_t end = i + 6; i < len && i < end && ascii_hex_value(text[i]) >= 0; i++)
            value = value * 16 + ascii_hex_value(text[i]);
        i += i < len && text[i] == ' ';
        text[out++] = value < 0x80 ? ascii_lower((char)value) : '?';
    }
    return out;
}

static struct span take_item(struct css *css)
{
    struct span item = { css->item, unescape(css->item, css->len) };
    css->len = 0;
    /* Old mail wraps its sheets in comment marks. */
    for (item = span_trim(item); !css->in_rule && css->sheet != NULL; item = span_trim(item)) {
        size_t len = span_starts_fold(item, "<!--") ? 4 : span_starts_fold(item, "-->") ? 3 : 0;
        if (span_take(&item, len).len == 0)
            break;
    }
    return item;
}

static void add_selector(struct sheet *sheet, struct span selector)
{
    span_take(&selector, selector.len > 1 && selector.data[0] == '*');
    /* Selectors with a combinator, attribute or pseudo-class could never match. */
    for (size_t i = 0; i < selector.len; i++)
        if (strchr(" >+~[:", selector.data[i]) != NULL) {
            sheet->skipped_selector |= !span_has(selector, ":");
            return;
        }
    if (sheet->selectors.count < LIMIT_STYLE_RULES)
        array_add(&sheet->selectors, hash_more(hash_start, selector));
    else
        sheet->truncated = true;
}

static void end_rule(struct css *css)
{
    struct sheet *sheet = css->sheet;
    for (size_t i = 0; css->style.stated != 0 && i < sheet->selectors.count; i++)
        add_rule(sheet, sheet->selectors.items[i], css->style);
    sheet->skipped_colors |=
        sheet->skipped_selector && (css->style.stated & (STYLE_NO_COLOR | STYLE_BACKGROUND)) != 0;
    sheet->skipped_selector = false;
    sheet->selectors.count = 0;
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
    struct span prelude = take_item(css);
    struct span query = prelude;
    if (span_is(span_cut(&query, ' '), "@media") && css_is_for_screens(query))
        return;
    if (css->in_rule || span_starts_fold(prelude, "@")) {
        css->skipped_blocks = 1;
        return;
    }
    add_selector(css->sheet, prelude);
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
        add_selector(css->sheet, take_item(css));
    } else if (c == ';' || (c == '}' && css->sheet != NULL)) {
        struct span item = take_item(css);
        if (in_declarations)
            style_declare(&css->style, item);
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
