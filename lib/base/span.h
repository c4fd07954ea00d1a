/* Borrowed bytes. Mail holds NULs, so it travels as pointer and length. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct span {
    const char *data; /* may be NULL when len is 0; no trailing NUL */
    size_t len;
};

/* The bytes of a string; NULL gives an empty span. */
struct span span_of(const char *text);

bool span_is(struct span span, const char *text);

/* These two ignore ASCII letter case. */
bool span_is_fold(struct span span, const char *text);
bool span_starts_fold(struct span span, const char *prefix);

/* Without ASCII white space at either end. */
struct span span_trim(struct span span);

/* Takes what stands before the first separator, or everything, off *rest. */
struct span span_cut(struct span *rest, char separator);

static inline char ascii_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c + ('a' - 'A')) : c;
}

static inline bool ascii_is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}
#endif
