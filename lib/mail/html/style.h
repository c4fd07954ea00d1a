/* The few CSS properties that decide whether text can be seen, and in which order. */
#ifndef MAIL_HTML_STYLE_H
#define MAIL_HTML_STYLE_H
#include "mail/html/value.h"

/* Ways to hide. */
enum {
    STYLE_NO_DISPLAY = 1 << 0,
    STYLE_NO_OPACITY = 1 << 1,
    STYLE_OFF_SCREEN = 1 << 2,
    STYLE_NO_SHAPE = 1 << 3,  /* scaled or clipped to nothing */
    STYLE_CLIPPED = 1 << 4,   /* hides a box of no size */
    STYLE_INVISIBLE = 1 << 5, /* a child can undo these three */
    STYLE_NO_FONT_SIZE = 1 << 6,
    STYLE_NO_COLOR = 1 << 7, /* transparent, or that of the background */

    /* These hide only together with another. */
    STYLE_NO_HEIGHT = 1 << 8,
    STYLE_NO_WIDTH = 1 << 9,
    STYLE_NO_MAX_HEIGHT = 1 << 10,
    STYLE_NO_MAX_WIDTH = 1 << 11,
    STYLE_BOX = 1 << 12, /* it takes a width and a height */
    STYLE_POSITIONED = 1 << 13,
    STYLE_SHIFTED = 1 << 14, /* off the screen, if positioned */
    STYLE_BACKGROUND = 1 << 15,

    /* These hide nothing. Together they reverse the text. */
    STYLE_RIGHT_TO_LEFT = 1 << 16,
    STYLE_OVERRIDE = 1 << 17,
};

struct style {
    /* Bits of the above: which are stated, which of those hide, and which are !important. */
    uint32_t stated, hiding, important;
    uint32_t color, background; /* if STYLE_NO_COLOR and STYLE_BACKGROUND are stated */
};

/* The style in force in an element, which its text and children inherit. */
struct computed_style {
    unsigned hiding; /* 0 if its text is seen */
    uint32_t color, background;
    bool right_to_left;
    uint8_t reversals; /* the overrides around it that turn the direction */
};

static const struct computed_style blank_page = { .color = COLOR_BLACK, .background = COLOR_WHITE };

/* Lets `later` win over *style as the cascade does. */
void style_merge(struct style *style, struct style later);

/* Merges one declaration in lower case, such as "display: none". */
void style_declare(struct style *style, struct span declaration);

/* These merge a value of the two properties, or of the attributes that stand for them. */
void style_set_color(struct style *style, uint32_t color);
void style_set_background(struct style *style, uint32_t color);

struct computed_style style_apply(struct style style, struct computed_style parent);
#endif
