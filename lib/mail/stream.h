/* What the stages of the reader share: each takes chunks and writes to the next. */
#ifndef MAIL_STREAM_H
#define MAIL_STREAM_H
#include <string.h>

#include "base/buf.h"

struct sink {
    void (*write)(void *context, struct span chunk);
    void *context;
};

static inline void sink_write(struct sink sink, struct span chunk)
{
    if (chunk.len > 0)
        sink.write(sink.context, chunk);
}

static inline void sink_append(void *buf, struct span chunk)
{
    buf_add(buf, chunk.data, chunk.len);
}

static inline struct sink sink_to_buf(struct buf *buf)
{
    return (struct sink){ sink_append, buf };
}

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

/* The same for a run of bytes. */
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
#endif
