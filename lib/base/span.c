#include "base/span.h"

struct span span_of(const char *text)
{
    return (struct span){ text, text == NULL ? 0 : strlen(text) };
}

bool span_is(struct span span, const char *text)
{
    return span.len == strlen(text) && (span.len == 0 || memcmp(span.data, text, span.len) == 0);
}

bool span_starts_fold(struct span span, const char *prefix)
{
    for (size_t i = 0; prefix[i] != '\0'; i++)
        if (i == span.len || ascii_lower(span.data[i]) != ascii_lower(prefix[i]))
            return false;
    return true;
}

bool span_is_fold(struct span span, const char *text)
{
    return span_starts_fold(span, text) && span.len == strlen(text);
}

struct span span_trim(struct span span)
{
    while (span.len > 0 && ascii_is_space(span.data[0]))
        span.data++, span.len--;
    while (span.len > 0 && ascii_is_space(span.data[span.len - 1]))
        span.len--;
    return span;
}

struct span span_unbracket(struct span span)
{
    span = span_trim(span);
    if (span.len >= 2 && span.data[0] == '<' && span.data[span.len - 1] == '>')
        return (struct span){ span.data + 1, span.len - 2 };
    return span;
}

struct span span_cut(struct span *rest, char separator)
{
    struct span head = *rest;
    const char *found = head.len == 0 ? NULL : memchr(head.data, separator, head.len);
    if (found == NULL) {
        rest->len = 0;
        return head;
    }
    head.len = (size_t)(found - head.data);
    *rest = (struct span){ found + 1, rest->len - head.len - 1 };
    return head;
}
