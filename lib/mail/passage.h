/* Collects text up to a limit, in a form that cannot be padded: valid UTF-8 without control
 * characters, with one byte for each run of white space and few marks or invisible characters in a
 * row. */
#ifndef MAIL_PASSAGE_H
#define MAIL_PASSAGE_H
#include "base/buf.h"

struct passage {
    struct buf buf;
    size_t start, limit; /* offsets into buf */
    char gap;            /* white space that is written if more text follows, or 0 */
    unsigned invisible;  /* characters since the last visible one */
    bool full;           /* some text did not fit */
};

/* Starts a new text of up to `room` bytes after what buf holds. */
void passage_begin(struct passage *passage, size_t room);

/* The text must not be cut inside a character. The first makes line ends into spaces. */
void passage_add(struct passage *passage, struct span text);
void passage_add_lines(struct passage *passage, struct span text);

/* Parts what follows from what came before, by ' ' or '\n'. */
void passage_break(struct passage *passage, char gap);

/* Drops all but the first len bytes, which makes room again. */
void passage_rewind(struct passage *passage, size_t len);

/* What was added since buf held `offset` bytes. */
struct span passage_since(const struct passage *passage, size_t offset);
#endif
