#include "mail/draft.h"

#include "mail/bounds.h"
#include "mail/stream.h"

enum {
    USUAL_FIELD_SIZE = 4000
};

void draft_init(struct draft *draft)
{
    *draft = (struct draft){ .attached_text.limit = LIMIT_TEXT };
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        draft->field[i].limit = LIMIT_VALUE;
    draft->field[SAMPLE_TEXT].limit = LIMIT_TEXT;
    draft->field[SAMPLE_HIDDEN].limit = LIMIT_HIDDEN;
    draft->field[SAMPLE_ALTERNATIVE].limit = LIMIT_ALTERNATIVE;
    draft->field[SAMPLE_MARKUP].limit = LIMIT_MARKUP;
    buf_reserve(&draft->field[SAMPLE_HEADERS].buf, USUAL_FIELD_SIZE);
    buf_reserve(&draft->field[SAMPLE_TEXT].buf, USUAL_FIELD_SIZE);
}

void draft_free(struct draft *draft)
{
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        buf_free(&draft->field[i].buf);
    buf_free(&draft->attached_text.buf);
}

static bool repeats_last_record(const struct buf *list, size_t start)
{
    size_t len = list->len - start;
    return !list->failed && start >= len && (start == len || list->data[start - len - 1] == '\n') &&
           memcmp(list->data + start - len, list->data + start, len) == 0;
}

void draft_add_record(struct draft *draft, enum sample_field list, size_t budget,
                      const struct span *columns, size_t count)
{
    struct passage *passage = &draft->field[list];
    size_t start = passage->buf.len;
    if (start >= budget) {
        draft->flags |= SAMPLE_TRUNCATED;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        passage_begin(passage, LIMIT_VALUE);
        passage_add(passage, columns[i]);
        buf_add_char(&passage->buf, i + 1 < count ? '\t' : '\n');
    }
    passage_rewind(passage, repeats_last_record(&passage->buf, start) ? start : passage->buf.len);
}

void draft_add_link(struct draft *draft, const char *kind, struct span url, struct span text)
{
    /* Images leave half of the room to the links that a reader can follow. */
    size_t budget = strcmp(kind, "img") == 0 ? LIMIT_LINKS / 2 : LIMIT_LINKS;
    struct span columns[] = { span_of(kind), span_take(&url, LIMIT_URL), text };
    draft_add_record(draft, SAMPLE_LINKS, budget, columns, COUNT_OF(columns));
}

void draft_release(struct draft *draft, struct buf *buf)
{
    draft->failed |= buf->failed;
    buf_free(buf);
}

struct sample *draft_finish(struct draft *draft)
{
    struct passage *text = &draft->field[SAMPLE_TEXT];
    passage_break(text, '\n');
    passage_add_lines(text, buf_span(&draft->attached_text.buf));

    struct sample sample = { .flags = draft->flags };
    bool failed = draft->failed || draft->attached_text.buf.failed;
    if (draft->attached_text.full)
        sample.flags |= SAMPLE_TRUNCATED;
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++) {
        sample.field[i] = buf_span(&draft->field[i].buf);
        failed |= draft->field[i].buf.failed;
        /* These two are meant as excerpts, and ordinary newsletters fill them. */
        if (draft->field[i].full && i != SAMPLE_MARKUP && i != SAMPLE_ALTERNATIVE)
            sample.flags |= SAMPLE_TRUNCATED;
    }
    return failed ? NULL : sample_copy(&sample);
}
