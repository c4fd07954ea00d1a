/* Reads a text/plain part, and joins flowed lines (RFC 3676). */
#ifndef MAIL_PLAIN_H
#define MAIL_PLAIN_H
#include "mail/builder.h"

struct plain {
    struct bounded_text *out;
    size_t start;
    bool flowed, delete_space;
    bool held_space; /* the line so far ends in a space, which may mark a soft break */
    bool continuing; /* after a soft break, among the quotation marks of the next line */
};

/* Takes the format from the value of the part's Content-Type. */
void plain_begin(struct plain *plain, struct bounded_text *out, struct span content_type);
void plain_feed(struct plain *plain, struct span text);
#endif
