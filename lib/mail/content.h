/* Puts the parts of one message into the sample: lists each, and reads those that hold text. */
#ifndef MAIL_CONTENT_H
#define MAIL_CONTENT_H
#include "mail/display.h"
#include "mail/mime/charset.h"
#include "mail/plain.h"

/* The string that every filter takes for spam. */
#define GTUBE "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"

struct content {
    struct display *display;
    unsigned depth; /* how many transfer-encoded messages lie around this one */
    size_t gtube_matched;
    struct charset charset;
    struct plain plain;
    struct html *html;           /* while an HTML part is read */
    struct walker *inner_walker; /* while a transfer-encoded message is */
    struct content *inner;
};

/* Walker events whose context is a struct content that starts from { .display }. */
extern const struct walker_events content_events;

/* Finishes such a walker, and notes its result in the sample. */
void content_finish(struct content *content, struct walker *walker);
#endif
