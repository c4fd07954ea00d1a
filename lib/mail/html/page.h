/* Turns the tags and text that the HTML scanner finds into fields of the sample. */
#ifndef MAIL_HTML_PAGE_H
#define MAIL_HTML_PAGE_H
#include "mail/builder.h"
#include "mail/html/css.h"
#include "mail/html/facts.h"
#include "mail/html/nesting.h"

/* Where the value of an attribute goes. Those that are kept until the tag ends come first. */
enum attribute {
    ATTRIBUTE_URL,
    ATTRIBUTE_ALT,
    ATTRIBUTE_CLASS,
    ATTRIBUTE_ID,
    ATTRIBUTE_COLOR,
    ATTRIBUTE_BGCOLOR,
    ATTRIBUTE_MEDIA,
    ATTRIBUTE_DIR,
    ATTRIBUTE_OPEN,
    ATTRIBUTE_HTTP_EQUIV,
    ATTRIBUTE_CONTENT,
    ATTRIBUTE_CHARSET,
    ATTRIBUTE_KEPT_COUNT,
    ATTRIBUTE_STYLE = ATTRIBUTE_KEPT_COUNT,
    ATTRIBUTE_IGNORED
};

enum page_text {
    PAGE_TEXT,
    PAGE_STYLE_SHEET,
    PAGE_SKIPPED /* a script, or a style sheet that is not for screens or was read before */
};

struct page {
    struct sample_builder *builder;
    struct bounded_text *out;
    enum page_text text;
    size_t title_at;    /* in SAMPLE_HIDDEN */
    size_t bare_at;     /* in `out`: the text from here on is in no link, and may spell out URLs */
    unsigned reversals; /* the overrides that are open in `out` */
    size_t sheets_ended, sheets_known; /* of the style elements: so far, and from an earlier pass */
    bool is_preview;                   /* rules are gathered, and not yet applied */
    struct buf *charset; /* if set, it gets the first label that a meta element gives */

    /* The start tag being read. */
    union name tag;
    unsigned seen; /* a bit for each attribute; of two with one name the first counts */
    enum attribute attribute;
    size_t markup_room;        /* for its value */
    struct style presentation; /* by attributes other than style */
    struct buf value[ATTRIBUTE_KEPT_COUNT];
    struct facts facts;

    struct buf link; /* the URL of the open link */
    struct bounded_text link_text;
    struct css css;
    struct sheet *sheet;
    struct nesting *nesting;
};

void page_init(struct page *page, struct sample_builder *builder, struct bounded_text *out,
               struct sheet *sheet, struct nesting *nesting);
void page_add_text(struct page *page, struct span text);

/* A start tag, in this order. The last gives the traits of the element. */
void page_begin_tag(struct page *page, const union name *tag);
void page_begin_attribute(struct page *page, const union name *name);
void page_add_value(struct page *page, struct span text);
unsigned page_open(struct page *page);

/* Whether "/>" ends the element just opened, as it does only in SVG and MathML. */
bool page_is_foreign(struct page *page);

void page_close(struct page *page, const union name *tag);
void page_finish(struct page *page);
#endif
