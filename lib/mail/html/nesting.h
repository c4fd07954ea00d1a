/* The open HTML elements, kept only to know whether text is hidden. It follows the HTML standard
 * where mail relies on it: omitted end tags, stray ones and tables. */
#ifndef MAIL_HTML_NESTING_H
#define MAIL_HTML_NESTING_H
#include "mail/bounds.h"
#include "mail/html/sheet.h"
#include "mail/html/tag.h"

enum {
    NESTING_BUCKETS = 256
};

/* A place is an index into `open`. Place 0 is the document, and stands for "none". */
struct element {
    union name name;
    struct style style;
    struct computed_style computed, for_text; /* they differ between cells, and in closed details */
    uint16_t traits;
    uint16_t same_hash;                      /* the next place outward in this bucket */
    uint16_t table, table_part, list, block; /* the innermost of each, at or around this place */
    uint32_t children;
    uint32_t repeats; /* of this tag inside it, past LIMIT_HTML_DEPTH */
};

struct nesting {
    size_t depth;
    bool truncated;
    uint16_t innermost[NESTING_BUCKETS]; /* by a hash of the name, so that no tag needs a search */
    struct element open[1 + LIMIT_HTML_DEPTH + LIMIT_HTML_STYLED_DEPTH];
};

void nesting_init(struct nesting *nesting);

/* How text at this point is hidden, as style_apply() says. */
static inline unsigned nesting_hiding(const struct nesting *nesting)
{
    return nesting->open[nesting->depth].for_text.hiding;
}

static inline unsigned nesting_reversals(const struct nesting *nesting)
{
    return nesting->open[nesting->depth].for_text.reversals;
}

bool nesting_is_open(struct nesting *nesting, const union name *name);

/* Browsers ignore rows and cells outside a table. */
bool nesting_admits(const struct nesting *nesting, unsigned traits);

/* For a start tag, in this order. The first closes what the tag implies the end of. The second
 * gives how the element is hidden; TAG_OPENS among its traits means that it is closed. */
struct position nesting_prepare(struct nesting *nesting, const union name *name, unsigned traits);
unsigned nesting_open(struct nesting *nesting, const union name *name, unsigned traits,
                      struct style style);

/* For an end tag. False if it closes nothing. */
bool nesting_close(struct nesting *nesting, const union name *name, unsigned traits);
#endif
