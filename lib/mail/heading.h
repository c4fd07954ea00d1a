/* Puts the headers of the outermost message into the sample. */
#ifndef MAIL_HEADING_H
#define MAIL_HEADING_H
#include "mail/draft.h"
#include "mail/reader.h"

/* Start from { .draft, .options }. */
struct heading {
    struct draft *draft;
    const struct mail_options *options;
    unsigned seen; /* a bit for each of the principal headers */
    bool several_authors;
    struct buf decoded, address, name;
};

/* The name is in lower case and the value is unfolded. */
void heading_add(struct heading *heading, struct span name, struct span value);

/* Decides whether the author is authenticated, and frees the working memory. */
void heading_finish(struct heading *heading);
#endif
