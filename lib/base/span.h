/* Borrowed bytes. Mail holds NULs, so it travels as pointer and length. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct span {
    const char *data; /* may be NULL when len is 0; no trailing NUL */
    size_t len;
};

bool span_has(struct span span, const char *text);

/* These two ignore ASCII letter case. */
bool span_is_fold(struct span span, const char *text);
bool span_starts_fold(struct span span, const char *prefix);

/* Without ASCII white space at either end. */
struct span span_trim(struct span span);

/* What follows the last separator, or everything. */
struct span span_after_last(struct span span, char separator);

/* Without the quotation marks around it, if it has both. */
struct span span_unquote(struct span span);

/* Trimmed, and without the angle brackets around an address or a Message-ID, if it has both. */
struct span span_unbracket(struct span span);

/* A span of a string literal. */
#define LITERAL(text) ((struct span){ text, sizeof(text) - 1 })

/* Takes up to len bytes off the front of *rest. */
static inline struct span span_take(struct span *rest, size_t len)
{
    struct span head = { rest->data, len < rest->len ? len : rest->len };
    if (head.len > 0)
        *rest = (struct span){ rest->data + head.len, rest->len - head.len };
    return head;
}

/* How many bytes stand before the first c: all of them if there is none. */
static inline size_t span_find(struct span span, char c)
{
    const char *found = span.len == 0 ? NULL : memchr(span.data, c, span.len);
    return found == NULL ? span.len : (size_t)(found - span.data);
}

/* Takes what stands before the first separator, or everything, off *rest. */
static inline struct span span_cut(struct span *rest, char separator)
{
    struct span head = span_take(rest, span_find(*rest, separator));
    span_take(rest, 1);
    return head;
}

/* As span_find(), for a run of bytes. */
static inline size_t span_search(struct span span, struct span wanted)
{
    for (struct span rest = span; rest.len >= wanted.len; span_take(&rest, 1)) {
        span_take(&rest, span_find(rest, wanted.data[0]));
        if (rest.len >= wanted.len && memcmp(rest.data, wanted.data, wanted.len) == 0)
            return span.len - rest.len;
    }
    return span.len;
}

static inline bool span_equal(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.data, b.data, a.len) == 0);
}

/* The bytes of a string; NULL gives an empty span. This and the next three are inline so that the
 * compiler measures and compares a literal. */
static inline struct span span_of(const char *text)
{
    return (struct span){ text, text == NULL ? 0 : strlen(text) };
}

static inline bool span_is(struct span span, const char *text)
{
    return span_equal(span, span_of(text));
}

static inline bool span_starts(struct span span, const char *prefix)
{
    return span_is(span_take(&span, strlen(prefix)), prefix);
}

static inline bool span_ends(struct span span, const char *suffix)
{
    size_t len = strlen(suffix);
    return span.len >= len && span_is((struct span){ span.data + span.len - len, len }, suffix);
}

static inline bool span_is_ascii(struct span span)
{
    unsigned long long seen = 0, word;
    size_t i = 0;
    for (; i + sizeof word <= span.len; i += sizeof word) {
        memcpy(&word, span.data + i, sizeof word);
        seen |= word;
    }
    for (; i < span.len; i++)
        seen |= (unsigned char)span.data[i];
    return (seen & 0x8080808080808080ULL) == 0;
}

static inline char ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ascii_is_letter(char c)
{
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool ascii_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool ascii_is_alnum(char c)
{
    return ascii_is_letter(c) || ascii_is_digit(c);
}

/* The value of a hexadecimal digit, or -1. */
static inline int ascii_hex_value(char c)
{
    if (ascii_is_digit(c))
        return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static inline void ascii_lower_all(char *text, size_t len)
{
    for (size_t i = 0; i < len; i++)
        text[i] = ascii_lower(text[i]);
}
#endif
