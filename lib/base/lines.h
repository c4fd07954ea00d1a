/* Reads a text file as people save it: a byte-order mark, CRLF and trailing blanks vanish. */
#ifndef BASE_LINES_H
#define BASE_LINES_H
#include "base/buf.h"
#include "base/error.h"

#define LINES_MAX_LENGTH 65536

/* Gets each line, blank ones too, with a NUL after it. It returns false to stop with an error. */
typedef bool lines_fn(void *context, struct span line, unsigned number, struct error *err);

/* The path "-" is standard input. An error from `each` gets "PATH:NUMBER: " in front. */
bool lines_read(const char *path, lines_fn *each, void *context, struct error *err);

/* Fills an empty buffer from a file that holds one word of printable ASCII. */
bool lines_read_token(const char *path, struct buf *token, struct error *err);
#endif
