#include "mail/html/value.h"

#include <stdlib.h>

enum {
    CHANNEL_MAX = 255,
    FAINTEST_DIFFERENCE = 16 /* in some channel */
};

char value_take_character(struct span *rest)
{
    bool is_escape = rest->data[0] == '\\' && rest->len > 1;
    span_take(rest, is_escape);
    if (!is_escape || ascii_hex_value(rest->data[0]) < 0)
        return span_take(rest, 1).data[0];
    int value = 0;
    for (int digits = 0; digits < 6 && rest->len > 0 && ascii_hex_value(rest->data[0]) >= 0;
         digits++)
        value = value * 16 + ascii_hex_value(span_take(rest, 1).data[0]);
    span_take(rest, span_starts(*rest, " "));
    return value < 0x80 ? ascii_lower((char)value) : '?';
}

bool value_take_number(struct span *rest, double *number)
{
    double sign = rest->len > 0 && rest->data[0] == '-' ? -1 : 1, scale = 1;
    bool has_digits = false, has_point = false;
    span_take(rest, rest->len > 0 && (rest->data[0] == '-' || rest->data[0] == '+'));
    for (*number = 0; rest->len > 0; span_take(rest, 1)) {
        char c = rest->data[0];
        if (c == '.' && !has_point) {
            has_point = true;
        } else if (ascii_is_digit(c)) {
            has_digits = true;
            *number = *number * 10 + (c - '0');
            scale *= has_point ? 10 : 1;
        } else {
            break;
        }
    }
    *number *= sign / scale;
    return has_digits;
}

bool value_take_share(struct span *rest, double whole, double *share)
{
    if (!value_take_number(rest, share))
        return false;
    *share /= span_take(rest, span_starts_fold(*rest, "%")).len > 0 ? 100 : whole;
    return true;
}

/* RGB or RGBA, with one or two digits each. Attributes may leave out the '#'. */
static uint32_t hex_color(struct span digits)
{
    span_take(&digits, span_starts_fold(digits, "#"));
    bool is_short = digits.len == 3 || digits.len == 4;
    if (!is_short && digits.len != 6 && digits.len != 8)
        return COLOR_UNKNOWN;
    uint32_t color = 0;
    for (size_t i = 0; i < digits.len; i++) {
        int digit = ascii_hex_value(digits.data[i]);
        if (digit < 0)
            return COLOR_UNKNOWN;
        color = is_short ? color << 8 | (uint32_t)digit * 0x11 : color << 4 | (uint32_t)digit;
    }
    if (digits.len % 3 == 0)
        return color;
    double alpha = (double)(color & CHANNEL_MAX) / CHANNEL_MAX;
    return value_is_slight(alpha) ? COLOR_CLEAR : alpha < 1 ? COLOR_UNKNOWN : color >> 8;
}

/* The arguments of rgb() or hsl(), separated by commas or by spaces and a slash. */
static uint32_t function_color(struct span rest, bool is_rgb)
{
    double shares[] = { 0, 0, 0, 1 };
    const size_t alpha = COUNT_OF(shares) - 1;
    for (size_t i = 0; i <= alpha; i++) {
        while (rest.len > 0 && strchr(" ,/", rest.data[0]) != NULL)
            span_take(&rest, 1);
        double share;
        if (value_take_share(&rest, i < alpha ? CHANNEL_MAX : 1, &share))
            shares[i] = share < 0 ? 0 : share > 1 ? 1 : share;
        else if (i < alpha)
            return COLOR_UNKNOWN;
    }
    if (shares[alpha] < 1)
        return value_is_slight(shares[alpha]) ? COLOR_CLEAR : COLOR_UNKNOWN;
    uint32_t color = 0;
    for (size_t i = 0; i < alpha; i++) /* of HSL, only the lightness is needed */
        color = color << 8 | (uint32_t)(shares[is_rgb ? i : 2] * CHANNEL_MAX);
    return is_rgb || color == COLOR_WHITE || color == COLOR_BLACK ? color : COLOR_UNKNOWN;
}

uint32_t value_color(struct span value)
{
    /* The common names, and those of colours close to white. */
    static const struct {
        char name[12];
        uint32_t color;
    } named[] = {
        { "black", COLOR_BLACK },    { "white", COLOR_WHITE },   { "transparent", COLOR_CLEAR },
        { "red", 0xff0000 },         { "blue", 0x0000ff },       { "yellow", 0xffff00 },
        { "gray", 0x808080 },        { "green", 0x008000 },      { "navy", 0x000080 },
        { "silver", 0xc0c0c0 },      { "aliceblue", 0xf0f8ff },  { "azure", 0xf0ffff },
        { "floralwhite", 0xfffaf0 }, { "ghostwhite", 0xf8f8ff }, { "honeydew", 0xf0fff0 },
        { "ivory", 0xfffff0 },       { "mintcream", 0xf5fffa },  { "snow", 0xfffafa },
        { "whitesmoke", 0xf5f5f5 },
    };
    if (span_starts_fold(value, "#"))
        return hex_color(value);
    struct span arguments = value, name = span_cut(&arguments, '(');
    if (span_starts_fold(name, "rgb") || span_starts_fold(name, "hsl"))
        return function_color(arguments, span_starts_fold(name, "rgb"));
    for (size_t i = 0; i < COUNT_OF(named); i++)
        if (span_is_fold(value, named[i].name))
            return named[i].color;
    return hex_color(value);
}

bool value_colors_blend(uint32_t a, uint32_t b)
{
    if (a > COLOR_WHITE || b > COLOR_WHITE)
        return false;
    for (; (a | b) != 0; a >>= 8, b >>= 8)
        if (abs((int)(a & CHANNEL_MAX) - (int)(b & CHANNEL_MAX)) > FAINTEST_DIFFERENCE)
            return false;
    return true;
}
