/* The bytes of a mail file. Dovecot compresses files with no sign in their names, so gzip and zstd
 * are known by their first bytes, and unpacked on the way. */
#ifndef MAILBOX_INPUT_H
#define MAILBOX_INPUT_H
#include "base/buf.h"
#include "base/error.h"

#define MAILBOX_MAX_MESSAGE ((size_t)64 << 20) /* bytes, after unpacking */
#define MAILBOX_TOO_LARGE "larger than 64 MB"
#define INPUT_MAX_EXPANSION 200 /* times the packed size, once past MAILBOX_MAX_MESSAGE */

/* Replaces the contents of `message` with a whole file, or the message in an .emlx; "-" is standard
 * input. Errors name the path: ERROR_MISSING if it cannot be read, ERROR_TOO_LARGE, ERROR_DAMAGED
 * for broken compression, and ERROR_INVALID if it is encrypted, packed in another way, or in a
 * known format that is not mail. */
bool mailbox_read_message(const char *path, struct buf *message, struct error *err);

/* The same piece by piece, for files of many messages. These errors leave the path out. */
struct input;

struct input *input_open(const char *path, struct error *err);

/* Takes over the descriptor, even on failure. For -1 it reports errno. */
struct input *input_adopt(int fd, struct error *err);

/* Appends the next piece to out. At the end of the file it appends nothing and sets *ended. */
bool input_read(struct input *input, struct buf *out, bool *ended, struct error *err);

/* Replaces the contents of `message` with all that is left, or the message in an .emlx. */
bool input_read_all(struct input *input, struct buf *message, struct error *err);

bool input_is_packed(const struct input *input);

/* NULL is allowed. */
void input_close(struct input *input);
#endif
