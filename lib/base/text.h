/* Makes untrusted bytes safe to show, and converts small values to and from text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H
#include <jansson.h>
#include <stdint.h>

#include "base/buf.h"

/* Appends text as one line of valid UTF-8: control characters, line separators and direction
 * overrides become spaces, and bad bytes U+FFFD. */
void text_add_printable(struct buf *out, struct span text);

/* The same into a string of `size` bytes, cut between characters. */
void text_copy_printable(char *out, size_t size, struct span text);

/* Appends it in quotation marks, with a backslash before each of those and each backslash. */
void text_add_quoted(struct buf *out, const char *text);
/* A JSON string of any bytes. Bad bytes and NULs become U+FFFD. NULL without memory. */
json_t *text_json(struct span text);

/* Reads a whole span as a decimal integer or a finite number within [min, max]. */
bool text_to_int(struct span text, int64_t min, int64_t max, int64_t *value);
bool text_to_double(struct span text, double min, double max, double *value);

/* The index of text among names, ignoring ASCII case, or -1. NULL names are passed over. */
int text_choice(struct span text, const char *const *names, size_t count);
#endif
