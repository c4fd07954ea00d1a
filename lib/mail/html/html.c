/* A style sheet also holds for the text before it. So the start of a page is held back, and read
 * once for its sheets alone before it is read for its text. */
#include "mail/html/html.h"

#include <stdlib.h>

#include "mail/html/scanner.h"

struct html {
    struct sample_builder *builder;
    struct bounded_text *out;
    bool holding;
    struct buf held;
    struct sheet sheet;
    struct scanner scanner;
    struct page page;
    struct nesting nesting;
};

struct html *html_new(struct sample_builder *builder, struct bounded_text *out)
{
    struct html *html = malloc(sizeof *html);
    if (html == NULL)
        return NULL;
    memset(html, 0, offsetof(struct html, scanner));
    html->builder = builder;
    html->out = out;
    html->holding = true;
    return html;
}

static void begin_pass(struct html *html, struct sample_builder *builder, struct bounded_text *out)
{
    page_init(&html->page, builder, out, &html->sheet, &html->nesting);
    scanner_init(&html->scanner, &html->page);
}

/* Reads into a sample that has no room. False without memory. */
static bool preview(struct html *html, struct span text, struct buf *charset)
{
    struct sample_builder unused = { 0 };
    begin_pass(html, &unused, &unused.field[SAMPLE_ALTERNATIVE]);
    html->page.is_preview = true;
    html->page.charset = charset;
    scanner_feed(&html->scanner, text);
    scanner_finish(&html->scanner);
    builder_free(&unused);
    return !unused.failed;
}

/* What stands up to the end of the last style element, which is mostly just the head. */
static struct span through_last_sheet(struct span text)
{
    size_t len = 0;
    for (struct span rest = text; span_cut(&rest, '<'), rest.len > 0;) {
        struct span name = rest;
        bool is_end = span_take(&name, name.data[0] == '/').len > 0;
        if (name.len < 2 || ascii_lower(name.data[1]) != 't' || !span_starts_fold(name, "style"))
            continue;
        if (is_end)
            span_cut(&rest, '>');
        len = is_end ? text.len - rest.len : text.len;
    }
    return span_take(&text, len);
}

static void release(struct html *html)
{
    struct span held = buf_span(&html->held), styled = through_last_sheet(held);
    size_t sheets = 0;
    if (styled.len > 0) {
        html->builder->failed |= !preview(html, styled, NULL);
        sheets = html->page.sheets_ended;
    }
    sheet_start(&html->sheet, held.len);
    begin_pass(html, html->builder, html->out);
    html->page.sheets_known = sheets;
    scanner_feed(&html->scanner, held);
    builder_release(html->builder, &html->held);
    html->holding = false;
}

void html_feed(struct html *html, struct span text)
{
    if (html->holding) {
        struct span start = span_take(&text, LIMIT_HTML_HELD - html->held.len);
        buf_add(&html->held, start.data, start.len);
        if (text.len == 0)
            return;
        release(html);
    }
    scanner_feed(&html->scanner, text);
}

void html_finish(struct html *html)
{
    if (html->holding)
        release(html);
    scanner_finish(&html->scanner);
    html->builder->failed |= !sheet_free(&html->sheet);
    free(html);
}

void html_add_charset(struct buf *label, struct span start)
{
    struct html *html = html_new(NULL, NULL);
    if (html == NULL || !preview(html, start, label))
        label->failed = true;
    if (html != NULL)
        label->failed |= !sheet_free(&html->sheet);
    free(html);
}
