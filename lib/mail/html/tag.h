/* What the names of HTML elements and attributes mean to a reader of text. */
#ifndef MAIL_HTML_TAG_H
#define MAIL_HTML_TAG_H
#include <stdint.h>

#include "base/span.h"

/* A name in lower case, padded with NULs. A longer one is cut, and is then none that we know. */
union name {
    char text[16];
    uint64_t halves[2];
};

static inline bool name_equal(const union name *a, const union name *b)
{
    return a->halves[0] == b->halves[0] && a->halves[1] == b->halves[1];
}

#define NAME_IS(given, literal) name_equal(given, &(const union name){ literal })

enum {
    TAG_BLOCK = 1 << 0,     /* stands on lines of its own, and ends an open paragraph */
    TAG_SPACED = 1 << 1,    /* breaks a word */
    TAG_VOID = 1 << 2,      /* has no content */
    TAG_RAW = 1 << 3,       /* holds text without tags or references */
    TAG_ESCAPABLE = 1 << 4, /* the same, but with references */
    TAG_UNSHOWN = 1 << 5,   /* its content is not displayed */
    TAG_TABLE = 1 << 6,
    TAG_ITEM = 1 << 7,      /* ends at the next of its kind */
    TAG_LIST = 1 << 8,      /* holds such items */
    TAG_FRAME = 1 << 9,     /* html, head and body, which their end tags do not close */
    TAG_IN_TABLE = 1 << 10, /* a row, a group of rows or a cell */
    TAG_CELL = 1 << 11,
    TAG_OPENS = 1 << 12,   /* shows its content only with the attribute `open` */
    TAG_SUMMARY = 1 << 13, /* is shown all the same */
};

unsigned tag_traits(const union name *name);
#endif
