#include "base/buf.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIN_CAPACITY 256

char *buf_reserve(struct buf *buf, size_t more)
{
    if (buf->failed || more > SIZE_MAX / 4 - buf->len) {
        buf->failed = true;
        return NULL;
    }
    if (buf->len + more >= buf->capacity) {
        size_t capacity = buf->capacity < MIN_CAPACITY ? MIN_CAPACITY : buf->capacity * 2;
        if (capacity <= buf->len + more)
            capacity = buf->len + more + 1;
        char *data = realloc(buf->data, capacity);
        if (data == NULL) {
            buf->failed = true;
            return NULL;
        }
        buf->data = data;
        buf->capacity = capacity;
    }
    return buf->data + buf->len;
}

static inline char *room_for(struct buf *buf, size_t more)
{
    bool fits = !buf->failed && more < buf->capacity - buf->len;
    return fits ? buf->data + buf->len : buf_reserve(buf, more);
}

void buf_add(struct buf *buf, const void *data, size_t len)
{
    char *room = len == 0 ? NULL : room_for(buf, len);
    if (room != NULL) {
        buf->len += len;
        memcpy(room, data, len);
    }
}

void buf_add_char(struct buf *buf, char c)
{
    char *room = room_for(buf, 1);
    if (room != NULL) {
        buf->len++;
        *room = c;
    }
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    /* A second turn is for text that did not fit into the spare room. */
    for (size_t needed = 0; buf_reserve(buf, needed) != NULL;) {
        va_list args;
        va_start(args, format);
        int len = vsnprintf(buf->data + buf->len, buf->capacity - buf->len, format, args);
        va_end(args);
        needed = len > 0 ? (size_t)len : 0;
        if (needed < buf->capacity - buf->len) {
            buf->len += needed;
            return;
        }
    }
}

struct span buf_span(const struct buf *buf)
{
    return (struct span){ buf->data, buf->len };
}

const char *buf_text(struct buf *buf)
{
    if (buf->data == NULL)
        return "";
    buf->data[buf->len] = '\0'; /* buf_reserve() always leaves one byte spare */
    return buf->data;
}

void buf_clear(struct buf *buf)
{
    buf->len = 0;
    buf->failed = false;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
