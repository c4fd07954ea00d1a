#include "mail/links.h"

#include "mail/block.h"
#include "mail/bounds.h"
#include "mail/wrappers.h"

enum sample_field links_list(const struct sample_builder *builder, const struct bounded_text *place)
{
    return place == &builder->field[SAMPLE_ATTACHED_TEXT] ? SAMPLE_ATTACHED_LINKS : SAMPLE_LINKS;
}

static void add_record(struct sample_builder *builder, enum sample_field list, const char *kind,
                       struct span url, struct span text)
{
    size_t budget = list == SAMPLE_LINKS ? LIMIT_LINKS : LIMIT_ATTACHED_LINKS;
    /* Images leave half of the room to the links that a user can follow. */
    budget /= strcmp(kind, "img") == 0 ? 2 : 1;
    struct span columns[] = { span_of(kind), span_take(&url, LIMIT_URL), text };
    builder_add_record(builder, list, budget, columns, COUNT_OF(columns));
}

void links_add(struct sample_builder *builder, const struct bounded_text *place, const char *kind,
               struct span url, struct span text)
{
    if (url.len == 0 || place == &builder->field[SAMPLE_ALTERNATIVE])
        return;
    enum sample_field list = links_list(builder, place);
    if (span_starts_fold(url, "data:")) /* keep the media type, not the bytes */
        url = span_cut(&url, ',');
    url = span_take(&url, LIMIT_WRAPPED_URL);
    bool is_followed = strcmp(kind, "img") != 0;
    struct buf targets[LIMIT_WRAPPERS + 1] = { 0 }, *target = targets;
    struct url parts = url_parse(url, false);
    for (; is_followed && target < targets + LIMIT_WRAPPERS && wrapper_add_target(target, parts);
         target++) {
        add_record(builder, list, "via", (struct span){ url.data, url.len - parts.path.len },
                   LITERAL(""));
        /* A text that spells out the wrapper names no other host than the link does. */
        if (span_equal(url_parse(text, true).host, parts.host))
            text.len = 0;
        url = buf_span(target);
        parts = url_parse(url, false);
    }
    add_record(builder, list, kind, url, text);
    if (is_followed && wrapper_add_embedded(target, parts))
        add_record(builder, list, "text", buf_span(target), LITERAL(""));
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        builder_release(builder, &targets[i]);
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

void links_add_bare(struct sample_builder *builder, const struct bounded_text *place, size_t offset)
{
    struct span text = bounded_since(place, offset);
    for (size_t host; (host = skip_to_url(&text)) > 0;) {
        struct span url = span_take(&text, url_length(text, host));
        if (url.len > host)
            links_add(builder, place, "text", url, LITERAL(""));
    }
}
