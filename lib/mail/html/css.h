/* Reads style attributes and style sheets as they arrive. */
#ifndef MAIL_HTML_CSS_H
#define MAIL_HTML_CSS_H
#include "mail/html/sheet.h"

/* Start from { 0 } for an attribute, whose result is `style`, or from { .sheet }. */
struct css {
    struct sheet *sheet;
    struct style style;
    bool in_comment, escaped, in_rule;
    char previous, quote;
    size_t parentheses, skipped_blocks;
    size_t len;
    char item[CSS_ITEM_SIZE]; /* the start of a declaration or selector */
};

void css_feed(struct css *css, struct span text);
void css_finish(struct css *css);

/* Whether a media query holds for every screen. */
bool css_is_for_screens(struct span query);
#endif
