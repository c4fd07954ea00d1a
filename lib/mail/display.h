/* Decides which parts a mail client shows. Of the children of a multipart/alternative that is the
 * last with HTML, wherever it stands, or else the last with plain text. Of a multipart/related it
 * is the first such child. */
#ifndef MAIL_DISPLAY_H
#define MAIL_DISPLAY_H
#include "base/array.h"
#include "mail/builder.h"
#include "mail/mime/walker.h"

enum rank {
    RANK_NONE,
    RANK_OTHER, /* a calendar entry, for one */
    RANK_PLAIN,
    RANK_HTML
};

struct choice {
    size_t depth;
    bool first_wins;          /* among children of the same rank */
    enum rank shown;          /* the best part of the child that is shown so far */
    bool shows_current;       /* that child is the one being read */
    size_t text_at, links_at; /* where it starts in the sample */
};

/* Start from { .builder }. */
struct display {
    struct sample_builder *builder;
    ARRAY_OF(struct choice) choices; /* one for each such multipart that is open */
    size_t depth;                    /* of all open multiparts */
    bool in_attachment;              /* a message or multipart that is shown only when opened */
    size_t attachment_depth;
};

void display_open(struct display *display, const struct part *multipart);
void display_child(struct display *display);
void display_close(struct display *display);

/* Announces a message whose parts follow. */
void display_message(struct display *display, const struct part *message);

/* Where the text of this part goes. Text that it displaces moves to SAMPLE_ALTERNATIVE. */
struct bounded_text *display_place(struct display *display, const struct part *part);

void display_free(struct display *display);
#endif
