/* Apple Mail's .emlx: a line with the length of the message, the message, and a property list. */
#ifndef MAILBOX_EMLX_H
#define MAILBOX_EMLX_H
#include "mailbox/flags.h"

#define EMLX_DAMAGED "an .emlx whose message is not as long as it says"

struct emlx {
    struct span message; /* within the file */
    unsigned flags;
    int64_t time; /* of arrival; 0 if unknown */
};

/* The length that the first line states, or -1 if it is not such a line. */
int64_t emlx_length(struct span file);

/* False unless the file is one, and whole. */
bool emlx_read(struct span file, struct emlx *emlx);
#endif
