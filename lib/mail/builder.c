#include "mail/builder.h"

#include "mail/bounds.h"

enum {
    USUAL_FIELD_SIZE = 4000
};

void builder_init(struct sample_builder *builder)
{
    *builder = (struct sample_builder){ 0 };
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        builder->field[i].limit = LIMIT_VALUE;
    builder->field[SAMPLE_TEXT].limit = LIMIT_TEXT;
    builder->field[SAMPLE_HIDDEN].limit = LIMIT_HIDDEN;
    builder->field[SAMPLE_ALTERNATIVE].limit = LIMIT_ALTERNATIVE;
    builder->field[SAMPLE_ATTACHED_TEXT].limit = LIMIT_ATTACHED_SEARCH; /* see text_part_finish() */
    builder->field[SAMPLE_MARKUP].limit = LIMIT_MARKUP;
    buf_reserve(&builder->field[SAMPLE_HEADERS].buf, USUAL_FIELD_SIZE);
    buf_reserve(&builder->field[SAMPLE_TEXT].buf, USUAL_FIELD_SIZE);
}

void builder_free(struct sample_builder *builder)
{
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        buf_free(&builder->field[i].buf);
}

static bool repeats_last_record(const struct buf *list, size_t start)
{
    size_t len = list->len - start;
    return !list->failed && start >= len && (start == len || list->data[start - len - 1] == '\n') &&
           memcmp(list->data + start - len, list->data + start, len) == 0;
}

void builder_add_record(struct sample_builder *builder, enum sample_field list, size_t budget,
                        const struct span *columns, size_t count)
{
    struct bounded_text *out = &builder->field[list];
    size_t start = out->buf.len;
    if (start >= budget) {
        builder->flags |= list == SAMPLE_ATTACHED_LINKS ? 0 : SAMPLE_TRUNCATED;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        bounded_begin(out, LIMIT_VALUE);
        bounded_add(out, columns[i]);
        buf_add_char(&out->buf, i + 1 < count ? '\t' : '\n');
    }
    bounded_rewind(out, repeats_last_record(&out->buf, start) ? start : out->buf.len);
}

void builder_release(struct sample_builder *builder, struct buf *buf)
{
    builder->failed |= buf->failed;
    buf_free(buf);
}

struct sample *builder_finish(struct sample_builder *builder)
{
    struct sample sample = { .flags = builder->flags };
    bool failed = builder->failed;
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++) {
        sample.field[i] = buf_span(&builder->field[i].buf);
        failed |= builder->field[i].buf.failed;
        /* These are meant as excerpts, and ordinary newsletters fill them. */
        if (builder->field[i].full && i != SAMPLE_MARKUP && i != SAMPLE_ALTERNATIVE &&
            i != SAMPLE_ATTACHED_TEXT)
            sample.flags |= SAMPLE_TRUNCATED;
    }
    return failed ? NULL : sample_copy(&sample);
}
