#include "mail/html/page.h"

#include "mail/html/meta.h"
#include "mail/links.h"
#include "mail/reversed.h"

enum {
    MARKUP_VALUE_SIZE = 24
};

void page_init(struct page *page, struct sample_builder *builder, struct bounded_text *out,
               struct sheet *sheet, struct nesting *nesting)
{
    *page = (struct page){
        .builder = builder, .out = out, .bare_at = out->buf.len, .sheet = sheet, .nesting = nesting
    };
    nesting_init(nesting);
}

static struct span name_span(const union name *name)
{
    return (struct span){ name->text, strnlen(name->text, sizeof name->text) };
}

/* Writes the overrides that the elements ask for as characters, before the first word of *text. */
static void add_overrides(struct page *page, struct span *text)
{
    unsigned wanted = nesting_reversals(page->nesting);
    if ((wanted | page->reversals) == 0)
        return;
    while (text->len > 0 && ascii_is_space(text->data[0]))
        bounded_add(page->out, span_take(text, 1));
    if (page->out->gap == '\n')
        page->reversals = 0;
    for (; text->len > 0 && page->reversals > wanted; page->reversals--)
        bounded_add(page->out, LITERAL(OVERRIDE_END));
    for (; text->len > 0 && page->reversals < wanted; page->reversals++)
        bounded_add(page->out, span_of(page->reversals % 2 == 0 ? OVERRIDE_RIGHT_TO_LEFT
                                                                : OVERRIDE_LEFT_TO_RIGHT));
}

void page_add_text(struct page *page, struct span text)
{
    if (page->text == PAGE_STYLE_SHEET)
        css_feed(&page->css, text);
    if (page->text != PAGE_TEXT)
        return;
    unsigned hiding = nesting_hiding(page->nesting);
    if (hiding != 0) {
        const unsigned leave_a_gap = STYLE_NO_COLOR | STYLE_INVISIBLE | STYLE_NO_OPACITY;
        bounded_add(&page->builder->field[SAMPLE_HIDDEN], text);
        if ((hiding & ~leave_a_gap) == 0)
            bounded_break(page->out, ' ');
        return;
    }
    if (page->link.len > 0)
        bounded_add(&page->link_text, text);
    add_overrides(page, &text);
    bounded_add(page->out, text);
    bounded_break(&page->builder->field[SAMPLE_HIDDEN], ' ');
}

static void add_markup_word(struct page *page, const union name *name)
{
    struct bounded_text *markup = &page->builder->field[SAMPLE_MARKUP];
    if (!markup->full) {
        bounded_break(markup, ' ');
        bounded_add(markup, name_span(name));
    }
}

/* A value follows its name after '=', in lower case, without white space and cut short. */
static void add_markup_value(struct page *page, struct span text)
{
    char word[MARKUP_VALUE_SIZE + 1];
    size_t len = 0;
    for (size_t i = 0; i < text.len && len < page->markup_room; i++) {
        if (text.data[i] <= ' ' || text.data[i] >= 0x7f)
            continue;
        if (len == 0 && page->markup_room == sizeof word)
            word[len++] = '=';
        word[len++] = ascii_lower(text.data[i]);
    }
    page->markup_room -= len;
    bounded_add(&page->builder->field[SAMPLE_MARKUP], (struct span){ word, len });
}

void page_begin_tag(struct page *page, const union name *tag)
{
    page->tag = *tag;
    page->seen = 0;
    page->presentation = (struct style){ 0 };
    for (size_t i = 0; i < ATTRIBUTE_KEPT_COUNT; i++)
        page->value[i].len = 0;
    facts_begin_tag(&page->facts);
    add_markup_word(page, tag);
}

struct known_attribute {
    union name name;
    enum attribute attribute;
    bool is_markup; /* it goes into SAMPLE_MARKUP */
};

static struct known_attribute attribute_of(const union name *name)
{
    static const struct known_attribute known[] = {
        { { "style" }, ATTRIBUTE_STYLE, false },
        { { "class" }, ATTRIBUTE_CLASS, false },
        { { "href" }, ATTRIBUTE_URL, false },
        { { "src" }, ATTRIBUTE_URL, false },
        { { "action" }, ATTRIBUTE_URL, false },
        { { "background" }, ATTRIBUTE_URL, false },
        { { "alt" }, ATTRIBUTE_ALT, false },
        { { "id" }, ATTRIBUTE_ID, false },
        { { "color" }, ATTRIBUTE_COLOR, true },
        { { "text" }, ATTRIBUTE_COLOR, false },
        { { "bgcolor" }, ATTRIBUTE_BGCOLOR, true },
        { { "media" }, ATTRIBUTE_MEDIA, false },
        { { "size" }, ATTRIBUTE_IGNORED, true },
        { { "face" }, ATTRIBUTE_IGNORED, true },
        { { "type" }, ATTRIBUTE_IGNORED, true },
        { { "method" }, ATTRIBUTE_IGNORED, true },
        { { "hidden" }, ATTRIBUTE_IGNORED, true },
        { { "http-equiv" }, ATTRIBUTE_HTTP_EQUIV, true },
        { { "content" }, ATTRIBUTE_CONTENT, false },
        { { "charset" }, ATTRIBUTE_CHARSET, false },
        { { "dir" }, ATTRIBUTE_DIR, false },
        { { "open" }, ATTRIBUTE_OPEN, false },
        { { "xlink:href" }, ATTRIBUTE_URL, false },
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (name_equal(name, &known[i].name))
            return known[i];
    return (struct known_attribute){ .attribute = ATTRIBUTE_IGNORED };
}

/* Whether this attribute holds what the element shows or leads to. */
static bool names_target(const union name *tag, const union name *attribute)
{
    if (NAME_IS(tag, "a") || NAME_IS(tag, "area") || NAME_IS(tag, "base"))
        return NAME_IS(attribute, "href") || NAME_IS(attribute, "xlink:href");
    if (NAME_IS(tag, "form"))
        return NAME_IS(attribute, "action");
    return NAME_IS(attribute, "src") || NAME_IS(attribute, "background");
}

static bool applies(const union name *tag, const union name *name, enum attribute attribute)
{
    if (attribute == ATTRIBUTE_COLOR)
        return NAME_IS(name, "text") ? NAME_IS(tag, "body") : NAME_IS(tag, "font");
    return attribute != ATTRIBUTE_URL || names_target(tag, name);
}

void page_begin_attribute(struct page *page, const union name *name)
{
    struct known_attribute known = attribute_of(name);
    facts_begin_attribute(&page->facts, page->sheet, name_span(name));
    page->markup_room = 0;
    if (known.is_markup) {
        add_markup_word(page, name);
        page->markup_room = page->builder->field[SAMPLE_MARKUP].full ? 0 : MARKUP_VALUE_SIZE + 1;
    }
    if (NAME_IS(name, "hidden"))
        style_declare(&page->presentation, LITERAL("display:none"));
    else if (NAME_IS(name, "size") && NAME_IS(&page->tag, "font"))
        style_merge(&page->presentation, (struct style){ .stated = STYLE_NO_FONT_SIZE });
    else if (NAME_IS(name, "background"))
        style_set_background(&page->presentation, COLOR_UNKNOWN);

    enum attribute attribute = known.attribute;
    if ((page->seen & 1U << attribute) != 0 || !applies(&page->tag, name, attribute))
        attribute = ATTRIBUTE_IGNORED;
    else if (attribute == ATTRIBUTE_STYLE)
        page->css = (struct css){ 0 };
    page->seen |= 1U << attribute;
    page->attribute = attribute;
}

/* Browsers drop the white space before a URL, and tabs and line ends inside it. */
static void add_url(struct buf *url, struct span text)
{
    char *room = buf_reserve(url, LIMIT_WRAPPED_URL - url->len);
    if (room == NULL)
        return;
    char *out = url->data;
    size_t len = url->len;
    for (size_t i = 0; i < text.len && len < LIMIT_WRAPPED_URL; i++) {
        out[len] = text.data[i];
        len += (unsigned char)text.data[i] > (len == 0 ? ' ' : '\r');
    }
    url->len = len;
}

void page_add_value(struct page *page, struct span text)
{
    facts_add_value(&page->facts, text);
    if (page->markup_room > 0)
        add_markup_value(page, text);
    if (page->attribute == ATTRIBUTE_URL) {
        add_url(&page->value[ATTRIBUTE_URL], text);
    } else if (page->attribute < ATTRIBUTE_KEPT_COUNT) {
        struct buf *value = &page->value[page->attribute];
        text = span_take(&text, LIMIT_ATTRIBUTE - value->len);
        buf_add(value, text.data, text.len);
    } else if (page->attribute == ATTRIBUTE_STYLE) {
        css_feed(&page->css, text);
    }
}

static void add_link(struct page *page, const char *kind, struct span url, struct span text)
{
    links_add(page->builder, page->out, kind, url, text);
}

/* The text of a link may name any host, so the URLs in it are no links. */
static void end_link(struct page *page)
{
    if (page->link.len == 0)
        return;
    add_link(page, "a", buf_span(&page->link), buf_span(&page->link_text.buf));
    page->link.len = 0;
    page->bare_at = page->out->buf.len;
}

static void begin_link(struct page *page, struct span url)
{
    links_add_bare(page->builder, page->out, page->bare_at);
    buf_add(&page->link, url.data, url.len);
    bounded_rewind(&page->link_text, 0);
    bounded_begin(&page->link_text, LIMIT_LINK_TEXT);
}

static void add_target(struct page *page, unsigned hiding)
{
    const union name *tag = &page->tag;
    struct span url = buf_span(&page->value[ATTRIBUTE_URL]);
    bool is_anchor = NAME_IS(tag, "a");
    if (is_anchor)
        end_link(page);
    if (url.len == 0)
        return;
    if (!is_anchor && !NAME_IS(tag, "area") && !NAME_IS(tag, "form") && !NAME_IS(tag, "base")) {
        struct span alt = buf_span(&page->value[ATTRIBUTE_ALT]);
        add_link(page, "img", url, span_take(&alt, LIMIT_LINK_TEXT));
    } else if ((hiding & ~(unsigned)(STYLE_NO_FONT_SIZE | STYLE_NO_COLOR)) != 0) {
        return; /* nobody can follow it; where only text is hidden, it may hold an image */
    } else if (is_anchor) {
        begin_link(page, url);
    } else {
        add_link(page, "a", url, LITERAL(""));
    }
}

static void read_meta(struct page *page)
{
    struct span meaning = span_trim(buf_span(&page->value[ATTRIBUTE_HTTP_EQUIV]));
    struct span content = buf_span(&page->value[ATTRIBUTE_CONTENT]);
    struct span label = span_trim(buf_span(&page->value[ATTRIBUTE_CHARSET]));
    if (span_is_fold(meaning, "refresh"))
        add_link(page, "a", meta_refresh_url(content), LITERAL(""));
    if (page->charset == NULL || page->charset->len > 0)
        return;
    if (label.len == 0 && span_is_fold(meaning, "content-type"))
        label = meta_charset(content);
    buf_add(page->charset, label.data, label.len);
}

static void break_words(struct page *page, const union name *tag, unsigned traits, unsigned hiding)
{
    if ((traits & (TAG_BLOCK | TAG_SPACED)) == 0)
        return;
    bounded_break(&page->builder->field[SAMPLE_HIDDEN], ' ');
    if ((hiding & STYLE_NO_DISPLAY) != 0)
        return;
    bounded_break(page->out, (traits & TAG_BLOCK) != 0 || NAME_IS(tag, "br") ? '\n' : ' ');
    bounded_break(&page->link_text, ' ');
}

/* The style that an element has by its name and by attributes other than style. */
static struct style presented_style(const struct page *page, unsigned traits)
{
    struct style style = page->presentation;
    struct span color = span_trim(buf_span(&page->value[ATTRIBUTE_COLOR]));
    struct span background = span_trim(buf_span(&page->value[ATTRIBUTE_BGCOLOR]));
    if (color.len > 0)
        style_set_color(&style, value_color(color));
    else if (NAME_IS(&page->tag, "a") && page->value[ATTRIBUTE_URL].len > 0)
        style_set_color(&style, COLOR_UNKNOWN);
    if (background.len > 0 && (traits & (TAG_FRAME | TAG_TABLE | TAG_IN_TABLE)) != 0)
        style_set_background(&style, value_color(background));
    if ((traits & (TAG_BLOCK | TAG_TABLE | TAG_IN_TABLE)) == TAG_BLOCK)
        style.hiding |= STYLE_BOX;
    struct span direction = buf_span(&page->value[ATTRIBUTE_DIR]);
    if (direction.len > 0)
        style_declare(&style,
                      span_of(span_is_fold(direction, "rtl") ? "direction:rtl" : "direction:ltr"));
    if (NAME_IS(&page->tag, "bdo"))
        style_declare(&style, LITERAL("unicode-bidi:bidi-override"));
    return style;
}

static struct style element_style(struct page *page, unsigned traits, struct position position)
{
    struct style style = presented_style(page, traits);
    struct element_names names = { name_span(&page->tag), buf_span(&page->value[ATTRIBUTE_CLASS]),
                                   span_trim(buf_span(&page->value[ATTRIBUTE_ID])),
                                   NAME_IS(&page->tag, "a") && page->value[ATTRIBUTE_URL].len > 0 };
    if (!page->is_preview)
        style_merge(&style, facts_style(&page->facts, page->sheet, names, position));
    if ((page->seen & 1U << ATTRIBUTE_STYLE) != 0) {
        css_finish(&page->css);
        style_merge(&style, page->css.style);
    }
    if ((traits & TAG_UNSHOWN) != 0)
        style.hiding |= STYLE_NO_DISPLAY;
    return style;
}

static bool is_for_screens(struct span media)
{
    bool found = span_trim(media).len == 0;
    while (!found && media.len > 0)
        found = css_is_for_screens(span_trim(span_cut(&media, ',')));
    return found;
}

unsigned page_open(struct page *page)
{
    const union name *tag = &page->tag;
    unsigned traits = tag_traits(tag);
    if (!nesting_admits(page->nesting, traits))
        return 0;
    if ((page->seen & 1U << ATTRIBUTE_OPEN) != 0)
        traits &= ~(unsigned)TAG_OPENS;
    struct position position = nesting_prepare(page->nesting, tag, traits);
    unsigned hiding =
        nesting_open(page->nesting, tag, traits, element_style(page, traits, position));
    break_words(page, tag, traits, hiding);
    add_target(page, hiding);
    if (NAME_IS(tag, "style") && page->sheets_ended >= page->sheets_known &&
        is_for_screens(buf_span(&page->value[ATTRIBUTE_MEDIA]))) {
        page->text = PAGE_STYLE_SHEET;
        page->css = (struct css){ .sheet = page->sheet };
    } else if (NAME_IS(tag, "style") || NAME_IS(tag, "script")) {
        page->text = PAGE_SKIPPED;
    } else if (NAME_IS(tag, "title")) {
        page->title_at = page->builder->field[SAMPLE_HIDDEN].buf.len;
    } else if (NAME_IS(tag, "meta")) {
        read_meta(page);
    }
    return traits;
}

bool page_is_foreign(struct page *page)
{
    return nesting_is_open(page->nesting, &(const union name){ "svg" }) ||
           nesting_is_open(page->nesting, &(const union name){ "math" });
}

void page_close(struct page *page, const union name *tag)
{
    if (page->text == PAGE_STYLE_SHEET)
        css_finish(&page->css);
    page->sheets_ended += page->text != PAGE_TEXT && NAME_IS(tag, "style");
    page->text = PAGE_TEXT;
    unsigned traits = tag_traits(tag), hiding = nesting_hiding(page->nesting);
    bool closed = nesting_close(page->nesting, tag, traits);
    /* Browsers make an element of a stray </p> or </br>, and ignore other stray end tags. */
    if (closed || NAME_IS(tag, "p") || NAME_IS(tag, "br") || page->nesting->truncated)
        break_words(page, tag, traits, hiding);
    if (NAME_IS(tag, "a"))
        end_link(page);
    /* A title is not shown, so it is dropped. An unclosed one runs to the end of the page, and is
     * kept as hidden text. */
    if (closed && NAME_IS(tag, "title")) {
        bounded_rewind(&page->builder->field[SAMPLE_HIDDEN], page->title_at);
        bounded_break(&page->builder->field[SAMPLE_HIDDEN], ' ');
    }
}

void page_finish(struct page *page)
{
    struct sample_builder *builder = page->builder;
    if (page->text == PAGE_STYLE_SHEET)
        css_finish(&page->css);
    end_link(page);
    links_add_bare(builder, page->out, page->bare_at);
    bounded_break(&builder->field[SAMPLE_HIDDEN], ' ');
    if (page->nesting->truncated || page->sheet->truncated)
        builder->flags |= SAMPLE_TRUNCATED;
    for (size_t i = 0; i < ATTRIBUTE_KEPT_COUNT; i++)
        builder_release(builder, &page->value[i]);
    builder_release(builder, &page->link);
    builder_release(builder, &page->link_text.buf);
    builder->failed |= !facts_free(&page->facts);
}
