/* Reads style attributes and style sheets as they arrive. Of a sheet it keeps the rules whose
 * selector is a tag, a class or an id, or a tag with one of those. */
#ifndef MAIL_HTML_CSS_H
#define MAIL_HTML_CSS_H
#include "base/array.h"
#include "mail/html/style.h"

struct css_rule {
    uint64_t key; /* a hash of the selector */
    size_t order; /* of the last rule with it */
    struct style style;
};

/* Start from { 0 }. */
struct sheet {
    ARRAY_OF(struct css_rule) rules; /* in the order of their keys */
    ARRAY_OF(uint64_t) selectors;    /* the keys of the rule being read */
    size_t rules_read;
    bool truncated;
    bool skipped_selector; /* in the rule being read */
    bool skipped_colors;   /* a rule that is not kept may paint any element */
};

/* Start from { 0 } for an attribute, whose result is `style`, or from { .sheet }. */
struct css {
    struct sheet *sheet;
    struct style style;
    bool in_comment, escaped, in_rule;
    char previous, quote;
    size_t parentheses, skipped_blocks;
    size_t len;
    char item[96]; /* the start of a declaration or selector */
};

void css_feed(struct css *css, struct span text);
void css_finish(struct css *css);

/* Whether a media query holds for every screen. */
bool css_is_for_screens(struct span query);

/* What the sheet says of an element. The tag is in lower case; classes are separated by spaces. */
struct style sheet_style(const struct sheet *sheet, struct span tag, struct span classes,
                         struct span id);
#endif
