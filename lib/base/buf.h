/* A growing byte buffer. Start from { 0 }. When memory runs out, `failed` is set and later
 * additions do nothing, so a caller checks once, at the end. */
#ifndef BASE_BUF_H
#define BASE_BUF_H
#include "base/span.h"

struct buf {
    char *data;
    size_t len, capacity;
    bool failed;
};

/* Room for `more` bytes at the end, or NULL. The caller adds what it wrote to len. */
char *buf_reserve(struct buf *buf, size_t more);

void buf_add(struct buf *buf, const void *data, size_t len);
void buf_add_char(struct buf *buf, char c);
void buf_add_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The contents, valid until the next change. buf_text() ends them with a NUL. */
struct span buf_span(const struct buf *buf);
const char *buf_text(struct buf *buf);

/* Both leave an empty, usable buffer; buf_clear() keeps the memory. */
void buf_clear(struct buf *buf);
void buf_free(struct buf *buf);
#endif
