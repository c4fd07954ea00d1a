#include "mailbox/window.h"

#include <string.h>

#define SEARCH_STEP 4096
#define MAX_HELD (MAILBOX_MAX_MESSAGE + (size_t)4 * SEARCH_STEP)

/* Waits until an eighth can go, so that moving the rest costs linear time in all. */
static void drop_old_bytes(struct window *window)
{
    struct buf *bytes = &window->bytes;
    uint64_t unwanted = window->keep - window->base;
    size_t count = unwanted < bytes->len ? (size_t)unwanted : bytes->len;
    if (count == 0 || count < bytes->len / 8)
        return;
    memmove(bytes->data, bytes->data + count, bytes->len - count);
    bytes->len -= count;
    window->base += count;
}

struct span window_at(struct window *window, uint64_t offset, size_t len)
{
    if (offset > window->keep + MAX_HELD)
        window->keep = offset - SEARCH_STEP;
    while (!window->ended && window->base + window->bytes.len < offset + len) {
        drop_old_bytes(window);
        if (!input_read(window->input, &window->bytes, &window->ended, &window->err))
            window->ended = window->failed = true;
    }
    uint64_t end = window->base + window->bytes.len;
    if (offset < window->base || offset >= end)
        return span_of("");
    return (struct span){ window->bytes.data + (offset - window->base),
                          end - offset < len ? (size_t)(end - offset) : len };
}

struct span window_line(struct window *window, uint64_t offset)
{
    struct span line = window_at(window, offset, WINDOW_MAX_LINE);
    return span_take(&line, span_find(line, '\n') + 1);
}

bool window_find(struct window *window, uint64_t *offset, const char *text)
{
    size_t len = strlen(text);
    for (;; *offset += SEARCH_STEP) {
        struct span part = window_at(window, *offset, SEARCH_STEP + len);
        const char *found = memmem(part.data, part.len, text, len);
        if (found != NULL || part.len < SEARCH_STEP + len) {
            *offset += found != NULL ? (size_t)(found - part.data) : part.len;
            return found != NULL;
        }
    }
}

bool window_check(const struct window *window, struct error *err)
{
    if (window->failed)
        *err = window->err;
    return !window->failed;
}

void window_close(struct window *window)
{
    input_close(window->input);
    buf_free(&window->bytes);
}
