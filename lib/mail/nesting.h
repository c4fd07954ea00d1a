/* The open HTML elements, kept only to know whether text is hidden. It follows the HTML standard
 * where mail relies on it: omitted end tags, stray ones and tables. */
#ifndef MAIL_NESTING_H
#define MAIL_NESTING_H
#include "mail/bounds.h"
#include "mail/style.h"
#include "mail/tag.h"

enum {
    NESTING_BUCKETS = 256
};

struct element {
    union name name;
    struct style style;
    uint16_t traits, hiding;
    uint32_t repeats; /* of this tag inside it, past LIMIT_HTML_DEPTH */
};

struct nesting {
    size_t depth;
    bool truncated;
    uint16_t open_names[NESTING_BUCKETS]; /* counts by hash, which spare most searches */
    struct element open[LIMIT_HTML_DEPTH + LIMIT_HTML_STYLED_DEPTH];
};

void nesting_init(struct nesting *nesting);

/* How text at this point is hidden, as style_hiding() says. */
static inline unsigned nesting_hiding(const struct nesting *nesting)
{
    return nesting->depth == 0 ? 0 : nesting->open[nesting->depth - 1].hiding;
}

/* For a start tag. Gives how the element is hidden. */
unsigned nesting_open(struct nesting *nesting, const union name *name, unsigned traits,
                      struct style style);

/* For an end tag. False if it closes nothing. */
bool nesting_close(struct nesting *nesting, const union name *name, unsigned traits);
#endif
