#include "mail/subject.h"

#include "mail/mime/encoded_words.h"

enum {
    LONGEST_FOREIGN_TAG = 48
};

/* The length of our tag at the start of text, or 0. */
static size_t own_tag_length(struct span text, struct span tag)
{
    if (tag.len == 0 || !span_equal(span_take(&text, tag.len), tag))
        return 0;
    bool inside_word =
        text.len > 0 && ascii_is_alnum(tag.data[tag.len - 1]) && ascii_is_alnum(text.data[0]);
    return inside_word ? 0 : tag.len;
}

static size_t skip_any(struct span *rest, const char *set)
{
    size_t len = 0;
    while (len < rest->len && rest->data[len] != '\0' && strchr(set, rest->data[len]) != NULL)
        len++;
    return span_take(rest, len).len;
}

static bool skip_one_of(struct span *rest, const char *const *words)
{
    for (; *words != NULL; words++)
        if (span_starts_fold(*rest, *words))
            return span_take(rest, strlen(*words)).len > 0;
    return false;
}

/* The same for the usual tags of others: a word for spam in brackets or stars, perhaps with one
 * like "possible" before it and a score after it, or "SPAM:". */
static size_t foreign_tag_length(struct span text)
{
    static const char *const hedges[] = { "possible", "possibly",  "probable",
                                          "probably", "suspected", "potential",
                                          "likely",   "maybe",     NULL };
    static const char *const nouns[] = { "spam", "junk", "bulk", "phishing", NULL };
    static const char *const details[] = { "score", "detected", "high", "medium", "low", NULL };
    if (span_starts(text, "SPAM:"))
        return 5;
    struct span window = span_take(&text, LONGEST_FOREIGN_TAG), rest = window;
    if (skip_any(&rest, "[{(<*") == 0)
        return 0;
    skip_any(&rest, " *?!");
    skip_one_of(&rest, hedges);
    skip_any(&rest, " -_");
    if (!skip_one_of(&rest, nouns))
        return 0;
    skip_any(&rest, " -_:");
    skip_one_of(&rest, details);
    skip_any(&rest, " ?!:=+#%/.,0123456789");
    return skip_any(&rest, "]})>*") > 0 ? window.len - rest.len : 0;
}

void subject_add_untagged(struct buf *out, struct span raw, const char *tag)
{
    struct buf decoded = { 0 };
    words_decode(&decoded, raw);
    struct span own = span_trim(span_of(tag));
    /* A reply carries the tag after its "Re:", so each word is tried. */
    for (struct span rest = buf_span(&decoded); rest.len > 0;) {
        size_t len = own_tag_length(rest, own);
        if (span_take(&rest, len > 0 ? len : foreign_tag_length(rest)).len > 0)
            continue;
        while (len < rest.len && !ascii_is_space(rest.data[len]))
            len++;
        struct span word = span_take(&rest, len + 1);
        buf_add(out, word.data, word.len);
    }
    out->failed |= decoded.failed;
    buf_free(&decoded);
}

bool subject_has_spam_tag(struct span raw)
{
    struct buf decoded = { 0 };
    words_decode(&decoded, raw);
    bool found = foreign_tag_length(span_trim(buf_span(&decoded))) > 0;
    buf_free(&decoded);
    return found;
}

static bool starts_with_tag(struct span raw, struct span tag)
{
    struct buf decoded = { 0 };
    words_decode(&decoded, raw);
    bool found = own_tag_length(span_trim(buf_span(&decoded)), tag) > 0;
    buf_free(&decoded);
    return found;
}

static void add_encoded_tag(struct buf *out, struct span tag, struct span raw)
{
    struct buf text = { 0 };
    buf_add(&text, tag.data, tag.len);
    /* White space between two encoded words is not shown (RFC 2047, 6.2). */
    if (words_start_encoded(raw))
        buf_add_char(&text, ' ');
    words_encode(out, buf_span(&text));
    out->failed |= text.failed;
    buf_free(&text);
}

bool subject_add_tag(struct buf *out, struct span raw, const char *tag)
{
    struct span text = span_trim(span_of(tag));
    raw = span_trim(raw);
    if (text.len == 0 || starts_with_tag(raw, text))
        return false;
    if (span_is_ascii(text) && !span_has(text, "=?"))
        buf_add(out, text.data, text.len);
    else
        add_encoded_tag(out, text, raw);
    if (raw.len > 0)
        buf_add_char(out, ' ');
    buf_add(out, raw.data, raw.len);
    return true;
}
