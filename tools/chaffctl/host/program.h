/* Asks Postfix's and Dovecot's programs, without a shell, and reads the lists in their answers. */
#ifndef CHAFFCTL_HOST_PROGRAM_H
#define CHAFFCTL_HOST_PROGRAM_H
#include "base/buf.h"
#include "base/error.h"

/* Appends what the program prints. The words end with NULL; the first is looked for in $PATH, then
 * in /usr/sbin. ERROR_MISSING if it is not installed, and ERROR_INVALID, with its complaint, if it
 * exits with anything but 0. */
bool program_output(const char *const *words, struct buf *out, struct error *err);

struct program_io {
    struct span in; /* at most PIPE_BUF bytes */
    struct buf out, complaints;
    int exit_status; /* 0 unless it ran, and exited by itself */
};

/* The same, with input, and with what it writes to standard error. Free `io` either way. */
bool program_run(const char *const *words, struct program_io *io, struct error *err);
void program_io_free(struct program_io *io);

/* Takes the next item off a list separated by commas or spaces. What stands in braces is one item,
 * braces included. False at the end. */
bool words_next(struct span *list, struct span *item);

bool words_have(const char *list, const char *word);

/* The VALUE of the last item NAME=VALUE. */
struct span words_value(const char *list, const char *name, struct span otherwise);
#endif
