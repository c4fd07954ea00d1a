/* Numbers and colours as CSS and HTML write them. */
#ifndef MAIL_HTML_VALUE_H
#define MAIL_HTML_VALUE_H
#include <stdint.h>

#include "base/span.h"

#define CSS_ITEM_SIZE 256 /* of one selector or declaration */

/* Takes one byte off the front, or an escape such as \6e. An escape beyond ASCII gives '?'. */
char value_take_character(struct span *rest);

/* Takes a decimal number off the front, and leaves its unit. */
bool value_take_number(struct span *rest, double *number);

/* Takes a number or a percentage off the front. The number `whole` and 100% both give 1. */
bool value_take_share(struct span *rest, double whole, double *share);

/* Whether a share of opacity or size is too small to be seen. */
static inline bool value_is_slight(double share)
{
    return share >= -0.05 && share <= 0.05;
}

/* A colour is 0xRRGGBB or one of these. */
enum {
    COLOR_BLACK = 0,
    COLOR_WHITE = 0xffffff,
    COLOR_CLEAR,
    COLOR_UNKNOWN /* a picture, a translucent colour, or a notation that is not read */
};

uint32_t value_color(struct span value);

/* Whether text in one colour cannot be made out on the other. */
bool value_colors_blend(uint32_t a, uint32_t b);
#endif
