/* Collects text up to a limit, in a form that cannot be padded: valid UTF-8 without control
 * characters, with one byte for each run of white space and few marks or invisible characters in a
 * row. */
#ifndef MAIL_BOUNDED_TEXT_H
#define MAIL_BOUNDED_TEXT_H
#include "base/buf.h"

struct bounded_text {
    struct buf buf;
    size_t start, limit; /* offsets into buf */
    char gap;            /* white space that is written if more text follows, or 0 */
    unsigned invisible;  /* characters since the last visible one */
    bool full;           /* some text did not fit */
};

/* Starts a new text of up to `room` bytes after what buf holds. */
void bounded_begin(struct bounded_text *out, size_t room);

/* The text must not be cut inside a character. bounded_add() makes line ends into spaces. */
void bounded_add(struct bounded_text *out, struct span text);
void bounded_add_lines(struct bounded_text *out, struct span text);

/* Separates what follows from what came before, by ' ' or '\n'. */
void bounded_break(struct bounded_text *out, char gap);

/* Drops all but the first len bytes, which makes room again. */
void bounded_rewind(struct bounded_text *out, size_t len);

/* The same for a length that may lie inside a character, or past the end. */
void bounded_shorten(struct bounded_text *out, size_t len);

/* What was added since buf held `offset` bytes. */
struct span bounded_since(const struct bounded_text *out, size_t offset);
#endif
