/* Puts the parts of one message into the sample: lists each, and reads those that hold text. */
#ifndef MAIL_CONTENT_H
#define MAIL_CONTENT_H
#include "mail/attachments/documents.h"
#include "mail/display.h"
#include "mail/text_part.h"

struct content {
    struct display *display;
    struct documents *documents;
    unsigned depth; /* how many transfer-encoded messages lie around this one */

    /* The part that is being read. */
    enum {
        READING_NOTHING,
        READING_START,
        READING_TEXT,
        READING_CALENDAR,
        READING_DOCUMENT,
        READING_MESSAGE
    } reading;
    const struct part *part;
    char start[FILE_START_SIZE]; /* of a file whose format is not yet known */
    size_t start_len;
    struct text_part text;
    struct charset charset; /* of a calendar */
    struct walker *inner_walker;
    struct content *inner;
};

/* Walker events whose context is a struct content that starts from { .display, .documents }. */
extern const struct walker_events content_events;

/* Finishes such a walker, and notes its result in the sample. */
void content_finish(struct content *content, struct walker *walker);
#endif
