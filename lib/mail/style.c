#include "mail/style.h"

#include "mail/stream.h"

enum effect {
    EFFECT_NONE, /* an invalid value, or one that leaves it to the parent */
    EFFECT_SHOWS,
    EFFECT_HIDES
};

static const double smallest_legible_pixels = 2, least_opacity = 0.05, far_off_pixels = -500;

static enum effect hides_if(bool hidden)
{
    return hidden ? EFFECT_HIDES : EFFECT_SHOWS;
}

static bool is_one_of(struct span value, const char *words)
{
    for (struct span rest = span_of(words); rest.len > 0;)
        if (span_equal(value, span_cut(&rest, ' ')))
            return true;
    return false;
}

/* Takes a decimal number off the front, and leaves its unit. */
static bool take_number(struct span *rest, double *number)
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

struct length {
    double pixels; /* where the parent's font has 16 */
    bool relative; /* to the parent's font */
};

static bool parse_length(struct span value, struct length *length)
{
    static const struct {
        const char *name;
        struct length one;
    } units[] = {
        { "px", { 1, false } },    { "pt", { 1.33, false } }, { "", { 1, false } },
        { "em", { 16, true } },    { "%", { 0.16, true } },   { "rem", { 16, false } },
        { "ex", { 8, true } },     { "ch", { 8, true } },     { "pc", { 16, false } },
        { "in", { 96, false } },   { "cm", { 38, false } },   { "mm", { 3.8, false } },
        { "vw", { 10, false } },   { "vh", { 8, false } },    { "vmin", { 8, false } },
        { "vmax", { 10, false } },
    };
    double number;
    if (!take_number(&value, &number))
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (span_is(value, units[i].name)) {
            *length = (struct length){ number * units[i].one.pixels, units[i].one.relative };
            return true;
        }
    }
    return false;
}

static enum effect read_display(struct span value)
{
    if (span_is(value, "none"))
        return EFFECT_HIDES;
    return is_one_of(value, "block inline inline-block table table-cell table-row inline-table "
                            "list-item flex inline-flex grid contents initial inherit unset")
               ? EFFECT_SHOWS
               : EFFECT_NONE;
}

static enum effect read_visibility(struct span value)
{
    if (is_one_of(value, "hidden collapse"))
        return EFFECT_HIDES;
    return is_one_of(value, "visible initial") ? EFFECT_SHOWS : EFFECT_NONE;
}

static enum effect read_opacity(struct span value)
{
    double number;
    if (!take_number(&value, &number) || (value.len > 0 && !span_is(value, "%")))
        return EFFECT_NONE;
    return hides_if((value.len > 0 ? number / 100 : number) <= least_opacity);
}

static enum effect read_font_size(struct span value)
{
    struct length size;
    if (!parse_length(value, &size))
        return is_one_of(value, "xx-small x-small small medium large x-large xx-large initial")
                   ? EFFECT_SHOWS
                   : EFFECT_NONE;
    if (size.pixels >= 0 && size.pixels <= smallest_legible_pixels)
        return EFFECT_HIDES;
    return size.relative || size.pixels < 0 ? EFFECT_NONE : EFFECT_SHOWS;
}

/* As in "bold 12px/1.5 serif". A bare number but 0 is a weight. */
static enum effect read_font(struct span value)
{
    while (value.len > 0) {
        struct span word = span_cut(&value, ' '), size = span_cut(&word, '/');
        bool is_weight = size.len > 1 && ascii_is_digit(size.data[size.len - 1]);
        enum effect effect = is_weight ? EFFECT_NONE : read_font_size(size);
        if (effect != EFFECT_NONE)
            return effect;
    }
    return EFFECT_NONE;
}

static enum effect read_color(struct span value)
{
    if (value.len == 0 || is_one_of(value, "inherit currentcolor unset"))
        return EFFECT_NONE;
    if (span_starts_fold(value, "rgba(") || span_starts_fold(value, "hsla(")) {
        for (int channel = 0; channel < 3; channel++)
            span_cut(&value, ',');
        return hides_if(read_opacity(span_trim(span_cut(&value, ')'))) == EFFECT_HIDES);
    }
    bool clear_hex = value.len == 9 && value.data[0] == '#' && memcmp(value.data + 7, "00", 2) == 0;
    return hides_if(clear_hex || span_is(value, "transparent"));
}

static enum effect read_extent(struct span value)
{
    struct length extent;
    if (parse_length(value, &extent))
        return extent.pixels < 0 ? EFFECT_NONE : hides_if(extent.pixels <= 1);
    return is_one_of(value, "auto none") ? EFFECT_SHOWS : EFFECT_NONE;
}

static enum effect read_overflow(struct span value)
{
    return hides_if(is_one_of(value, "hidden clip auto scroll"));
}

/* Several properties share this bit, so none of them can undo it. */
static enum effect read_offset(struct span value)
{
    struct length offset;
    return parse_length(value, &offset) && offset.pixels <= far_off_pixels ? EFFECT_HIDES
                                                                           : EFFECT_NONE;
}

#define PROPERTY(name, bit, read)                                                                  \
    {                                                                                              \
        { name, sizeof(name) - 1 }, bit, read                                                      \
    }
static const struct property {
    struct span name;
    uint16_t bit;
    enum effect (*read)(struct span value);
} properties[] = {
    PROPERTY("color", STYLE_NO_COLOR, read_color),
    PROPERTY("display", STYLE_NO_DISPLAY, read_display),
    PROPERTY("font", STYLE_NO_FONT_SIZE, read_font),
    PROPERTY("font-size", STYLE_NO_FONT_SIZE, read_font_size),
    PROPERTY("height", STYLE_NO_HEIGHT, read_extent),
    PROPERTY("left", STYLE_OFF_SCREEN, read_offset),
    PROPERTY("margin-left", STYLE_OFF_SCREEN, read_offset),
    PROPERTY("max-height", STYLE_NO_MAX_HEIGHT, read_extent),
    PROPERTY("max-width", STYLE_NO_MAX_WIDTH, read_extent),
    PROPERTY("opacity", STYLE_NO_OPACITY, read_opacity),
    PROPERTY("overflow", STYLE_CLIPPED, read_overflow),
    PROPERTY("text-indent", STYLE_OFF_SCREEN, read_offset),
    PROPERTY("top", STYLE_OFF_SCREEN, read_offset),
    PROPERTY("visibility", STYLE_INVISIBLE, read_visibility),
    PROPERTY("width", STYLE_NO_WIDTH, read_extent),
};

void style_merge(struct style *style, struct style later)
{
    uint16_t wins = later.stated & (later.important | ~style->important);
    style->stated |= wins;
    style->hiding = (style->hiding & ~wins) | (later.hiding & wins);
    style->important |= later.important;
}

void style_declare(struct style *style, struct span declaration)
{
    struct span name = span_trim(span_cut(&declaration, ':'));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        if (!span_equal(name, properties[i].name))
            continue;
        enum effect effect = properties[i].read(span_trim(span_cut(&declaration, '!')));
        uint16_t bit = effect == EFFECT_NONE ? 0 : properties[i].bit;
        bool important = span_is(span_trim(declaration), "important");
        style_merge(style,
                    (struct style){ bit, effect == EFFECT_HIDES ? bit : 0, important ? bit : 0 });
        return;
    }
}

unsigned style_hiding(struct style style, unsigned parent)
{
    const unsigned undoable = STYLE_INVISIBLE | STYLE_NO_FONT_SIZE | STYLE_NO_COLOR;
    const unsigned no_room =
        STYLE_NO_HEIGHT | STYLE_NO_WIDTH | STYLE_NO_MAX_HEIGHT | STYLE_NO_MAX_WIDTH;
    unsigned own = style.hiding & ~no_room;
    if ((style.hiding & no_room) == 0)
        own &= ~(unsigned)STYLE_CLIPPED;
    return own | (parent & ~(style.stated & undoable));
}
