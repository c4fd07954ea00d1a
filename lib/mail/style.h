/* The few CSS properties that decide whether text can be seen. */
#ifndef MAIL_STYLE_H
#define MAIL_STYLE_H
#include <stdint.h>

#include "base/span.h"

/* Ways to hide. */
enum {
    STYLE_NO_DISPLAY = 1 << 0,
    STYLE_NO_OPACITY = 1 << 1,
    STYLE_OFF_SCREEN = 1 << 2,
    STYLE_NO_HEIGHT = 1 << 3, /* these two hide only with the next */
    STYLE_NO_WIDTH = 1 << 4,
    STYLE_CLIPPED = 1 << 5,
    STYLE_INVISIBLE = 1 << 6, /* a child can undo these three */
    STYLE_NO_FONT_SIZE = 1 << 7,
    STYLE_NO_COLOR = 1 << 8,
    STYLE_NO_MAX_HEIGHT = 1 << 9,
    STYLE_NO_MAX_WIDTH = 1 << 10,
};

/* Bits of the above: which are stated, which of those hide, and which are !important. */
struct style {
    uint16_t stated, hiding, important;
};

/* Lets `later` win over *style as the cascade does. */
void style_merge(struct style *style, struct style later);

/* Merges one declaration in lower case, such as "display: none". */
void style_declare(struct style *style, struct span declaration);

/* How an element is hidden, given how its parent is: 0 if its text is seen. */
unsigned style_hiding(struct style style, unsigned parent);
#endif
