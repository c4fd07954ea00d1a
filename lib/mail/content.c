#include "mail/content.h"

#include <stdlib.h>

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

static void begin_text(struct content *content, const struct part *part)
{
    struct bounded_text *out = display_place(content->display, part);
    if (!text_part_begin(&content->text, content->display->builder, out, part))
        return;
    content->reading = READING_TEXT;
    /* A file that only quotes the string must not be junked for it. */
    content->text.finds_gtube = !span_starts(content->part->type, "application/");
}

/* RFC 2046 forbids a message in base64, but it is sent and shown. It needs a walker of its own. */
static void begin_message(struct content *content, const struct part *part)
{
    struct sample_builder *builder = content->display->builder;
    display_message(content->display, part);
    if (content->depth == LIMIT_ENCODED_MESSAGE_DEPTH) {
        builder->flags |= SAMPLE_TRUNCATED;
        return;
    }
    content->inner = malloc(sizeof *content->inner);
    content->inner_walker =
        content->inner == NULL ? NULL : walker_new(&content_events, content->inner);
    if (content->inner_walker == NULL) {
        free(content->inner);
        builder->failed = true;
        return;
    }
    *content->inner = (struct content){ .display = content->display,
                                        .documents = content->documents,
                                        .depth = content->depth + 1 };
    content->reading = READING_MESSAGE;
}

static void begin_file(struct content *content, enum file_format format)
{
    struct part file = *content->part;
    file.is_attachment = true;
    file.type = format == FILE_HTML ? LITERAL("text/html") : LITERAL("text/plain");
    content->reading = READING_NOTHING;
    if (format == FILE_TEXT || format == FILE_HTML) {
        begin_text(content, &file);
    } else if (format == FILE_MESSAGE) {
        begin_message(content, &file);
    } else if (format != FILE_UNKNOWN) {
        documents_begin(content->documents, format);
        content->reading = format == FILE_CALENDAR ? READING_CALENDAR : READING_DOCUMENT;
        if (format == FILE_CALENDAR)
            charset_begin(&content->charset, file.charset,
                          (struct sink){ documents_feed, content->documents });
    }
}

static enum file_format format_of_part(const struct part *part)
{
    /* A bounce may return the header alone (RFC 6522, 4), and its Message-ID is needed. */
    if (span_is(part->type, "text/rfc822-headers"))
        return FILE_MESSAGE;
    /* Mail clients show these as what they are, whatever their names say. */
    if (span_is(part->type, "text/html") ||
        (span_is(part->type, "text/plain") && !part->is_attachment))
        return FILE_UNKNOWN;
    return format_of(part->type, part->file_name);
}

static bool begin_part(void *context, const struct part *part)
{
    struct content *content = context;
    enum file_format format = format_of_part(part);
    list_part(context, part);
    content->part = part;
    content->start_len = 0;
    if (part->is_message)
        begin_message(content, part);
    else if (format != FILE_UNKNOWN)
        begin_file(content, format);
    else if (span_starts(part->type, "text/") || span_starts(part->type, "message/"))
        begin_text(content, part);
    else if (span_starts(part->type, "application/"))
        content->reading = READING_START;
    return content->reading != READING_NOTHING;
}

static void pass_on(struct content *content, struct span chunk)
{
    if (content->reading == READING_TEXT)
        text_part_feed(&content->text, chunk);
    else if (content->reading == READING_CALENDAR)
        charset_feed(&content->charset, chunk);
    else if (content->reading == READING_DOCUMENT)
        documents_feed(content->documents, chunk);
    else if (content->reading == READING_MESSAGE)
        walker_feed(content->inner_walker, chunk);
}

static void add_data(void *context, struct span chunk)
{
    struct content *content = context;
    while (content->reading == READING_START && chunk.len > 0) {
        content->start[content->start_len++] = span_take(&chunk, 1).data[0];
        if (content->start_len == sizeof content->start) {
            struct span start = { content->start, content->start_len };
            begin_file(content, format_of_start(start));
            pass_on(content, start);
        }
    }
    pass_on(content, chunk);
}

static void end_part(void *context)
{
    struct content *content = context;
    if (content->reading == READING_CALENDAR)
        content->display->builder->failed |= !charset_finish(&content->charset);
    if (content->reading == READING_CALENDAR || content->reading == READING_DOCUMENT) {
        documents_end(content->documents);
    } else if (content->reading == READING_TEXT) {
        text_part_finish(&content->text);
    } else if (content->reading == READING_MESSAGE) {
        content_finish(content->inner, content->inner_walker);
        free(content->inner);
    }
    content->reading = READING_NOTHING;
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
