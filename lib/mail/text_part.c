#include "mail/text_part.h"

#include "mail/bounds.h"
#include "mail/html/html.h"
#include "mail/links.h"

static const char gtube[] = GTUBE;

/* No start of the test string recurs inside it, so a mismatch can simply start anew. */
static void find_gtube(struct text_part *text, struct span chunk)
{
    while (chunk.len > 0) {
        if (text->gtube_matched == 0)
            span_take(&chunk, span_find(chunk, gtube[0]));
        if (chunk.len == 0 || chunk.data[0] != gtube[text->gtube_matched]) {
            text->gtube_matched = 0;
            continue;
        }
        span_take(&chunk, 1);
        if (++text->gtube_matched == sizeof gtube - 1) {
            text->builder->flags |= SAMPLE_GTUBE;
            text->gtube_matched = 0;
        }
    }
}

static void add_text(void *context, struct span chunk)
{
    struct text_part *text = context;
    if (text->finds_gtube)
        find_gtube(text, chunk);
    if (text->html != NULL)
        html_feed(text->html, chunk);
    else
        plain_feed(&text->plain, chunk);
}

bool text_part_begin(struct text_part *text, struct sample_builder *builder,
                     struct bounded_text *out, const struct part *part)
{
    *text = (struct text_part){ .builder = builder, .out = out };
    bounded_break(out, '\n');
    if (span_is(part->type, "text/html")) {
        text->html = html_new(builder, out);
        if (text->html == NULL) {
            builder->failed = true;
            return false;
        }
        text->awaits_meta = !charset_is_known(part->charset);
    } else {
        plain_begin(&text->plain, out, part->content_type);
    }
    if (!text->awaits_meta)
        charset_begin(&text->charset, part->charset, (struct sink){ add_text, text });
    return true;
}

static void use_meta(struct text_part *text)
{
    struct buf label = { 0 };
    html_add_charset(&label, buf_span(&text->head));
    charset_begin(&text->charset, charset_of_meta(buf_span(&label)),
                  (struct sink){ add_text, text });
    charset_feed(&text->charset, buf_span(&text->head));
    builder_release(text->builder, &label);
    builder_release(text->builder, &text->head);
    text->awaits_meta = false;
}

void text_part_feed(struct text_part *text, struct span chunk)
{
    if (text->awaits_meta) {
        struct span start = span_take(&chunk, LIMIT_META_SEARCH - text->head.len);
        buf_add(&text->head, start.data, start.len);
        if (chunk.len == 0)
            return;
        use_meta(text);
    }
    charset_feed(&text->charset, chunk);
}

void text_part_finish(struct text_part *text)
{
    if (text->awaits_meta)
        use_meta(text);
    text->builder->failed |= !charset_finish(&text->charset);
    if (text->html != NULL)
        html_finish(text->html);
    else
        links_add_bare(text->builder, text->out, text->plain.start);
    /* Now that its links are known, only the excerpt is kept. */
    if (text->out == &text->builder->field[SAMPLE_ATTACHED_TEXT])
        bounded_shorten(text->out, LIMIT_ATTACHED_TEXT);
}
