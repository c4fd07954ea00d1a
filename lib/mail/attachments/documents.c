#include "mail/attachments/documents.h"

#include <stdatomic.h>

#include "mail/attachments/answer.h"
#include "mail/bounds.h"
#include "mail/links.h"
#include "mail/text_part.h"

static atomic_size_t held_by_all;

static void release(struct documents *documents, struct document *document)
{
    held_by_all -= document->bytes.len;
    documents->size -= document->bytes.len;
    buf_free(&document->bytes);
}

void documents_begin(struct documents *documents, enum file_format format)
{
    documents->next = (struct document){ .format = format };
    documents->problem =
        documents->held.count < LIMIT_DOCUMENTS ? EXTRACTION_READ : EXTRACTION_TOO_LARGE;
}

static enum extraction hold(struct documents *documents, struct span chunk)
{
    if (documents->size + chunk.len > LIMIT_DOCUMENT_BYTES)
        return EXTRACTION_TOO_LARGE;
    if (held_by_all + chunk.len > LIMIT_ALL_DOCUMENT_BYTES)
        return EXTRACTION_BUSY;
    buf_add(&documents->next.bytes, chunk.data, chunk.len);
    if (documents->next.bytes.failed)
        return EXTRACTION_BUSY;
    held_by_all += chunk.len;
    documents->size += chunk.len;
    return EXTRACTION_READ;
}

void documents_feed(void *context, struct span chunk)
{
    struct documents *documents = context;
    if (documents->problem == EXTRACTION_READ)
        documents->problem = hold(documents, chunk);
    if (documents->problem != EXTRACTION_READ)
        release(documents, &documents->next);
}

void documents_end(struct documents *documents)
{
    struct document *next = &documents->next;
    if (documents->problem != EXTRACTION_READ)
        extraction_note(next->format, documents->problem);
    if (span_trim(buf_span(&next->bytes)).len == 0 || !array_add(&documents->held, *next))
        release(documents, next);
}

static void add_text(struct sample_builder *builder, const struct part *part, struct span bytes)
{
    struct text_part text;
    if (!text_part_begin(&text, builder, &builder->field[SAMPLE_ATTACHED_TEXT], part))
        return;
    text_part_feed(&text, bytes);
    text_part_finish(&text);
}

/* It is listed as a part without a type. The message's own parts came first. */
static void add_name(struct sample_builder *builder, struct span path)
{
    struct span none = LITERAL(""), name = span_after_last(span_after_last(path, '/'), '\\');
    struct span columns[] = { none, none, none, name };
    if (name.len > 0 && builder->field[SAMPLE_PARTS].buf.len < LIMIT_PARTS)
        builder_add_record(builder, SAMPLE_PARTS, LIMIT_PARTS, columns, COUNT_OF(columns));
}

static void add_answer(struct sample_builder *builder, struct span answer)
{
    struct part part = { 0 };
    struct span bytes;
    for (char kind; answer_take(&answer, &kind, &bytes);) {
        part.type = kind == RECORD_HTML ? LITERAL("text/html") : LITERAL("text/plain");
        if (kind == RECORD_TEXT || kind == RECORD_HTML)
            add_text(builder, &part, bytes);
        else if (kind == RECORD_LINK)
            links_add(builder, &builder->field[SAMPLE_ATTACHED_TEXT], "a", span_trim(bytes),
                      LITERAL(""));
        else if (kind == RECORD_NAME)
            add_name(builder, bytes);
        part.charset = kind == RECORD_CHARSET ? bytes : LITERAL("");
    }
}

void documents_extract(struct documents *documents, struct sample_builder *builder,
                       extract_fn *extract, double deadline)
{
    for (size_t i = 0; i < documents->held.count; i++) {
        const struct document *document = &documents->held.items[i];
        struct buf answer = { 0 };
        extraction_note(document->format,
                        extract(document->format, buf_span(&document->bytes), deadline, &answer));
        add_answer(builder, buf_span(&answer));
        builder_release(builder, &answer);
    }
    documents_free(documents);
}

void documents_free(struct documents *documents)
{
    for (size_t i = 0; i < documents->held.count; i++)
        release(documents, &documents->held.items[i]);
    array_free(&documents->held);
}
