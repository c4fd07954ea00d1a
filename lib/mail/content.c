#include "mail/content.h"

#include <stdlib.h>

#include "mail/html/html.h"

static const char gtube[] = GTUBE;

static void list_part(void *context, const struct part *part)
{
    const struct content *content = context;
    struct span columns[] = { part->type, part->charset, part->encoding, part->file_name };
    /* Nameless parts leave half of the room to files. */
    size_t budget = part->file_name.len > 0 ? LIMIT_PARTS : LIMIT_PARTS / 2;
    builder_add_record(content->display->builder, SAMPLE_PARTS, budget, columns, COUNT_OF(columns));
}

static void note_enclosed_id(void *context, struct span name, struct span value)
{
    const struct content *content = context;
    struct bounded_text *id = &content->display->builder->field[SAMPLE_ENCLOSED_ID];
    if (id->buf.len == 0 && span_equal(name, LITERAL("message-id")))
        bounded_add(id, value);
}

static void open_multipart(void *context, const struct part *multipart)
{
    const struct content *content = context;
    list_part(context, multipart);
    display_open(content->display, multipart);
}

static void open_message(void *context, const struct part *message)
{
    const struct content *content = context;
    list_part(context, message);
    display_message(content->display, message);
}

static void begin_child(void *context)
{
    const struct content *content = context;
    display_child(content->display);
}

static void close_multipart(void *context)
{
    const struct content *content = context;
    display_close(content->display);
}

/* No start of the test string recurs inside it, so a mismatch can simply start anew. */
static void find_gtube(struct content *content, struct span text)
{
    while (text.len > 0) {
        if (content->gtube_matched == 0)
            span_take(&text, span_find(text, gtube[0]));
        if (text.len == 0 || text.data[0] != gtube[content->gtube_matched]) {
            content->gtube_matched = 0;
            continue;
        }
        span_take(&text, 1);
        if (++content->gtube_matched == sizeof gtube - 1) {
            content->display->builder->flags |= SAMPLE_GTUBE;
            content->gtube_matched = 0;
        }
    }
}

static void add_text(void *context, struct span text)
{
    struct content *content = context;
    find_gtube(content, text);
    if (content->html != NULL)
        html_feed(content->html, text);
    else
        plain_feed(&content->plain, text);
}

static bool begin_text(struct content *content, const struct part *part)
{
    struct sample_builder *builder = content->display->builder;
    struct bounded_text *out = display_place(content->display, part);
    bounded_break(out, '\n');
    if (span_is(part->type, "text/html")) {
        content->html = html_new(builder, out);
        if (content->html == NULL) {
            builder->failed = true;
            return false;
        }
    } else {
        plain_begin(&content->plain, out, part->content_type);
    }
    content->gtube_matched = 0;
    charset_begin(&content->charset, part->charset, (struct sink){ add_text, content });
    return true;
}

/* RFC 2046 forbids a message in base64, but it is sent and shown. It needs a walker of its own. */
static bool begin_encoded_message(struct content *content)
{
    struct sample_builder *builder = content->display->builder;
    if (content->depth == LIMIT_ENCODED_MESSAGE_DEPTH) {
        builder->flags |= SAMPLE_TRUNCATED;
        return false;
    }
    content->inner = malloc(sizeof *content->inner);
    content->inner_walker =
        content->inner == NULL ? NULL : walker_new(&content_events, content->inner);
    if (content->inner_walker == NULL) {
        free(content->inner);
        builder->failed = true;
        return false;
    }
    *content->inner = (struct content){ .display = content->display, .depth = content->depth + 1 };
    return true;
}

static bool begin_part(void *context, const struct part *part)
{
    if (part->is_message) {
        open_message(context, part);
        return begin_encoded_message(context);
    }
    list_part(context, part);
    /* A bounce may return the header alone (RFC 6522, 4), and its Message-ID is needed. */
    if (span_is(part->type, "text/rfc822-headers")) {
        display_message(((struct content *)context)->display,
                        &(struct part){ .is_attachment = true });
        return begin_encoded_message(context);
    }
    bool is_text =
        span_starts_fold(part->type, "text/") || span_starts_fold(part->type, "message/");
    return is_text && begin_text(context, part);
}

static void add_data(void *context, struct span chunk)
{
    struct content *content = context;
    if (content->inner_walker != NULL)
        walker_feed(content->inner_walker, chunk);
    else
        charset_feed(&content->charset, chunk);
}

static void end_part(void *context)
{
    struct content *content = context;
    struct sample_builder *builder = content->display->builder;
    if (content->inner_walker != NULL) {
        content_finish(content->inner, content->inner_walker);
        free(content->inner);
        content->inner_walker = NULL;
        return;
    }
    builder->failed |= !charset_finish(&content->charset);
    if (content->html != NULL)
        html_finish(content->html);
    else if (content->plain.out != &builder->field[SAMPLE_ALTERNATIVE])
        plain_add_links(&content->plain, builder);
    content->html = NULL;
}

const struct walker_events content_events = {
    .inner_header = note_enclosed_id,
    .open = open_multipart,
    .child = begin_child,
    .close = close_multipart,
    .begin = begin_part,
    .data = add_data,
    .end = end_part,
    .message = open_message,
};

void content_finish(struct content *content, struct walker *walker)
{
    struct sample_builder *builder = content->display->builder;
    struct walker_result result = walker_finish(walker);
    builder->failed |= result.failed;
    if (result.truncated)
        builder->flags |= SAMPLE_TRUNCATED;
    if (result.malformed)
        builder->flags |= SAMPLE_MALFORMED;
}
