/* Decides which parts a mail client shows. Of the children of a multipart/alternative that is the
 * last with HTML, wherever it stands, or else the last with plain text. Of a multipart/related it
 * is the first such child. */
#ifndef MAIL_DISPLAY_H
#define MAIL_DISPLAY_H
#include "mail/draft.h"
#include "mail/walker.h"

/* Start from { .draft }. */
struct display {
    struct draft *draft;
    struct buf choices; /* one for each such multipart that is open */
    size_t depth;       /* of all open multiparts */
    bool in_attachment; /* a message or multipart that the reader has to open */
    size_t attachment_depth;
};

void display_open(struct display *display, const struct part *multipart);
void display_child(struct display *display);
void display_close(struct display *display);

/* Announces a message whose parts follow. */
void display_message(struct display *display, const struct part *message);

/* Where the text of this part goes. Text that it displaces moves to SAMPLE_ALTERNATIVE. */
struct passage *display_place(struct display *display, const struct part *part);

void display_free(struct display *display);
#endif
