/* A bounded view of an input, addressed by offsets from its start, for cutting it into messages. */
#ifndef MAILBOX_WINDOW_H
#define MAILBOX_WINDOW_H
#include <stdint.h>

#include "mailbox/input.h"

#define WINDOW_MAX_LINE 1024

/* Start from { .input = ... }. After a failed read the input seems to end. */
struct window {
    struct input *input;
    uint64_t keep; /* the caller will ask for nothing before this */
    struct buf bytes;
    uint64_t base; /* the offset of bytes.data */
    bool ended, failed;
    struct error err;
};

/* The bytes from `offset`, fewer than `len` only at the end. They last until the next call.
 * Reading far more than MAILBOX_MAX_MESSAGE past `keep` moves that along. */
struct span window_at(struct window *window, uint64_t offset, size_t len);

/* The line at `offset` with its LF, or its first WINDOW_MAX_LINE bytes. */
struct span window_line(struct window *window, uint64_t offset);

/* Moves *offset to the next occurrence of the text. If there is none, to the end, giving false. */
bool window_find(struct window *window, uint64_t *offset, const char *text);

/* False, with the cause, if a read has failed. */
bool window_check(const struct window *window, struct error *err);

/* Closes the input too. */
void window_close(struct window *window);
#endif
