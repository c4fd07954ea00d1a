#include "mail/html/style.h"

enum effect {
    EFFECT_NONE, /* an invalid value, or one that leaves it to the parent */
    EFFECT_SHOWS,
    EFFECT_HIDES
};

static const double smallest_legible_pixels = 2, far_off_pixels = -500;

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
    if (!value_take_number(&value, &number))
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

static enum effect read_box(struct span value)
{
    if (is_one_of(value, "block inline-block list-item flex inline-flex grid"))
        return EFFECT_HIDES;
    return read_display(value) == EFFECT_SHOWS ? EFFECT_SHOWS : EFFECT_NONE;
}

static enum effect read_position(struct span value)
{
    return hides_if(is_one_of(value, "absolute fixed relative"));
}

static enum effect read_visibility(struct span value)
{
    if (is_one_of(value, "hidden collapse"))
        return EFFECT_HIDES;
    return is_one_of(value, "visible initial") ? EFFECT_SHOWS : EFFECT_NONE;
}

static enum effect read_opacity(struct span value)
{
    double share;
    if (!value_take_share(&value, 1, &share) || value.len > 0)
        return EFFECT_NONE;
    return hides_if(share < 0 || value_is_slight(share));
}

/* As in "scale(0)", "rect(1px, 1px, 1px, 1px)" or "inset(50%)". Several properties share this bit,
 * so none of them can undo it. */
static enum effect read_shape(struct span value)
{
    struct span name = span_cut(&value, '(');
    bool is_rect = span_is(name, "rect");
    double share;
    if (is_rect) { /* its second length is the right edge */
        span_cut(&value, span_has(value, ",") ? ',' : ' ');
        value = span_trim(value);
    }
    if (!value_take_share(&value, 1, &share))
        return EFFECT_NONE;
    bool hides =
        is_rect ? share <= 1
        : span_is(name, "inset")
            ? share >= 0.5 && span_is(value, ")")
            : value_is_slight(share) && is_one_of(name, "scale scalex scaley circle opacity");
    return hides ? EFFECT_HIDES : EFFECT_NONE;
}

static enum effect read_font_size(struct span value)
{
    struct length size;
    if (span_has(value, "(")) /* calc() and its like, which are not worked out */
        return EFFECT_SHOWS;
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

/* A background may be a picture, or several layers. */
static uint32_t background_color(struct span value)
{
    return is_one_of(value, "none initial inherit unset") ? COLOR_CLEAR : value_color(value);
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

/* As with shapes, none of these properties can undo another. */
static enum effect read_offset(struct span value)
{
    struct length offset;
    return parse_length(value, &offset) && offset.pixels <= far_off_pixels ? EFFECT_HIDES
                                                                           : EFFECT_NONE;
}

static enum effect read_direction(struct span value)
{
    return is_one_of(value, "rtl ltr") ? hides_if(span_is(value, "rtl")) : EFFECT_NONE;
}

static enum effect read_bidi(struct span value)
{
    return hides_if(is_one_of(value, "bidi-override isolate-override"));
}

#define NAME(text) .name = { text, sizeof(text) - 1 }

static const struct property {
    struct span name;
    uint32_t bit;
    enum effect (*read)(struct span value);
} properties[] = {
    { NAME("clip"), STYLE_NO_SHAPE, read_shape },
    { NAME("clip-path"), STYLE_NO_SHAPE, read_shape },
    { NAME("direction"), STYLE_RIGHT_TO_LEFT, read_direction },
    { NAME("display"), STYLE_BOX, read_box },
    { NAME("display"), STYLE_NO_DISPLAY, read_display },
    { NAME("filter"), STYLE_NO_SHAPE, read_shape },
    { NAME("font"), STYLE_NO_FONT_SIZE, read_font },
    { NAME("font-size"), STYLE_NO_FONT_SIZE, read_font_size },
    { NAME("height"), STYLE_NO_HEIGHT, read_extent },
    { NAME("left"), STYLE_SHIFTED, read_offset },
    { NAME("margin-left"), STYLE_OFF_SCREEN, read_offset },
    { NAME("margin-top"), STYLE_OFF_SCREEN, read_offset },
    { NAME("max-height"), STYLE_NO_MAX_HEIGHT, read_extent },
    { NAME("max-width"), STYLE_NO_MAX_WIDTH, read_extent },
    { NAME("opacity"), STYLE_NO_OPACITY, read_opacity },
    { NAME("overflow"), STYLE_CLIPPED, read_overflow },
    { NAME("overflow-x"), STYLE_CLIPPED, read_overflow },
    { NAME("overflow-y"), STYLE_CLIPPED, read_overflow },
    { NAME("position"), STYLE_POSITIONED, read_position },
    { NAME("text-indent"), STYLE_OFF_SCREEN, read_offset },
    { NAME("top"), STYLE_SHIFTED, read_offset },
    { NAME("transform"), STYLE_NO_SHAPE, read_shape },
    { NAME("unicode-bidi"), STYLE_OVERRIDE, read_bidi },
    { NAME("visibility"), STYLE_INVISIBLE, read_visibility },
    { NAME("width"), STYLE_NO_WIDTH, read_extent },
};

void style_merge(struct style *style, struct style later)
{
    uint32_t wins = later.stated & (later.important | ~style->important);
    style->stated |= wins;
    style->hiding = (style->hiding & ~wins) | (later.hiding & wins);
    style->important |= later.important;
    if ((wins & STYLE_NO_COLOR) != 0)
        style->color = later.color;
    /* A colour lies under a picture, so it does not replace one. */
    if ((wins & STYLE_BACKGROUND) != 0 && style->background != COLOR_UNKNOWN)
        style->background = later.background;
}

void style_set_color(struct style *style, uint32_t color)
{
    style_merge(style, (struct style){ .stated = STYLE_NO_COLOR, .color = color });
}

void style_set_background(struct style *style, uint32_t color)
{
    style_merge(style, (struct style){ .stated = STYLE_BACKGROUND, .background = color });
}

static struct style read_declaration(struct span name, struct span value)
{
    struct style style = { 0 };
    if (span_equal(name, LITERAL("color"))) {
        if (value.len > 0 && !is_one_of(value, "inherit currentcolor unset"))
            style_set_color(&style, value_color(value));
    } else if (span_starts_fold(name, "background")) {
        if (is_one_of(name, "background background-color") ||
            (span_is(name, "background-image") && !span_is(value, "none")))
            style_set_background(&style, background_color(value));
    } else {
        for (size_t i = 0; i < COUNT_OF(properties); i++) {
            const struct property *property = &properties[i];
            enum effect effect =
                span_equal(name, property->name) ? property->read(value) : EFFECT_NONE;
            style.stated |= effect != EFFECT_NONE ? property->bit : 0;
            style.hiding |= effect == EFFECT_HIDES ? property->bit : 0;
        }
    }
    return style;
}

void style_declare(struct style *style, struct span declaration)
{
    struct span name = span_trim(span_cut(&declaration, ':'));
    struct style declared = read_declaration(name, span_trim(span_cut(&declaration, '!')));
    if (span_is(span_trim(declaration), "important"))
        declared.important = declared.stated;
    style_merge(style, declared);
}

static unsigned own_hiding(unsigned bits)
{
    const unsigned alone = STYLE_NO_DISPLAY | STYLE_NO_OPACITY | STYLE_OFF_SCREEN | STYLE_NO_SHAPE |
                           STYLE_INVISIBLE | STYLE_NO_FONT_SIZE;
    const unsigned no_room =
        STYLE_NO_HEIGHT | STYLE_NO_WIDTH | STYLE_NO_MAX_HEIGHT | STYLE_NO_MAX_WIDTH;
    unsigned hiding = bits & alone;
    if ((bits & no_room) != 0 && (bits & (STYLE_BOX | STYLE_POSITIONED)) != 0)
        hiding |= bits & STYLE_CLIPPED;
    if ((bits & STYLE_SHIFTED) != 0 && (bits & STYLE_POSITIONED) != 0)
        hiding |= STYLE_OFF_SCREEN;
    return hiding;
}

static void apply_direction(struct style style, struct computed_style *result)
{
    const unsigned most_reversals = 4;
    if ((style.stated & STYLE_RIGHT_TO_LEFT) != 0)
        result->right_to_left = (style.hiding & STYLE_RIGHT_TO_LEFT) != 0;
    if ((style.hiding & STYLE_BOX) != 0) /* an override does not reach into a block */
        result->reversals = 0;
    if ((style.hiding & STYLE_OVERRIDE) != 0 && result->right_to_left != result->reversals % 2)
        result->reversals += result->reversals < most_reversals ? 1 : -1;
}

struct computed_style style_apply(struct style style, struct computed_style parent)
{
    const unsigned undoable = STYLE_INVISIBLE | STYLE_NO_FONT_SIZE;
    struct computed_style result = parent;
    result.hiding = own_hiding(style.hiding) | (parent.hiding & ~(style.stated & undoable));
    if ((style.hiding & STYLE_POSITIONED) != 0) /* it may lie over anything */
        result.background = COLOR_UNKNOWN;
    if ((style.stated & STYLE_BACKGROUND) != 0 && style.background != COLOR_CLEAR)
        result.background = style.background;
    if ((style.stated & STYLE_NO_COLOR) != 0)
        result.color = style.color;
    result.hiding &= ~(unsigned)STYLE_NO_COLOR;
    if (result.color == COLOR_CLEAR || value_colors_blend(result.color, result.background))
        result.hiding |= STYLE_NO_COLOR;
    apply_direction(style, &result);
    return result;
}
