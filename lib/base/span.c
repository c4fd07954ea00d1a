#include "base/span.h"

bool span_has(struct span span, const char *text)
{
    return span_search(span, span_of(text)) < span.len;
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

static struct span strip(struct span span, char first, char last)
{
    bool enclosed = span.len >= 2 && span.data[0] == first && span.data[span.len - 1] == last;
    return enclosed ? (struct span){ span.data + 1, span.len - 2 } : span;
}

struct span span_unquote(struct span span)
{
    return strip(span, '"', '"');
}

struct span span_unbracket(struct span span)
{
    return strip(span_trim(span), '<', '>');
}

struct span span_after_last(struct span span, char separator)
{
    const char *found = span.len == 0 ? NULL : memrchr(span.data, separator, span.len);
    span_take(&span, found == NULL ? 0 : (size_t)(found - span.data) + 1);
    return span;
}
