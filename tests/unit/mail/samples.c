#include "tests/unit/mail/samples.h"

#include <stdlib.h>
#include <unicode/ustring.h>

#include "mail/bounds.h"
#include "mail/stream.h"

static enum extraction echo(enum file_format format, struct span file, double deadline,
                            struct buf *answer)
{
    (void)format, (void)deadline;
    buf_add(answer, file.data, file.len);
    return EXTRACTION_READ;
}

void add_record(struct buf *answer, char kind, struct span bytes)
{
    uint32_t len = (uint32_t)bytes.len;
    buf_add_char(answer, kind);
    buf_add(answer, &len, sizeof len);
    buf_add(answer, bytes.data, bytes.len);
}

const struct mail_options sample_options = {
    .key = { 1, 2, 3 },
    .subject_tag = "[Junk mail]",
    .header_prefix = "X-Filter",
    .authserv_id = "mx.example.org",
    .extract = echo,
};

uint64_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

struct sample *read_in_chunks(struct span message, size_t longest, uint64_t seed)
{
    struct mail_reader *reader = mail_reader_new(&sample_options);
    seed = seed * 2 + 1;
    while (reader != NULL && message.len > 0) {
        struct span chunk = span_take(&message, 1 + next_random(&seed) % longest);
        char *copy = malloc(chunk.len);
        if (copy == NULL)
            abort();
        mail_reader_feed(reader, (struct span){ memcpy(copy, chunk.data, chunk.len), chunk.len });
        free(copy);
    }
    return reader == NULL ? NULL : mail_reader_finish(reader, NULL);
}

const char *sample_difference(const struct sample *a, const struct sample *b)
{
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        if (!span_equal(a->field[i], b->field[i]))
            return i == SAMPLE_TEXT ? "the text" : "a field other than the text";
    if (!digest_equal(&a->fingerprint, &b->fingerprint))
        return "the fingerprint";
    return a->size != b->size ? "the size" : a->flags != b->flags ? "the flags" : NULL;
}

static bool is_list(struct span list, size_t columns)
{
    size_t tabs = 0;
    for (size_t i = 0; i < list.len; i++) {
        if (list.data[i] == '\n' && tabs + 1 != columns)
            return false;
        tabs = list.data[i] == '\n' ? 0 : tabs + (list.data[i] == '\t');
    }
    return list.len == 0 || list.data[list.len - 1] == '\n';
}

const char *sample_flaw(const struct sample *sample)
{
    static const size_t columns[SAMPLE_FIELD_COUNT] = {
        [SAMPLE_HEADERS] = 2, [SAMPLE_LINKS] = 3,          [SAMPLE_PARTS] = 4,
        [SAMPLE_AUTH] = 3,    [SAMPLE_ATTACHED_LINKS] = 3,
    };
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++) {
        struct span field = sample->field[i];
        UErrorCode status = U_ZERO_ERROR;
        u_strFromUTF8(NULL, 0, NULL, field.data, (int32_t)field.len, &status);
        if (status == U_INVALID_CHAR_FOUND)
            return "a field is not UTF-8";
        if (strlen(field.data) != field.len)
            return "a field holds a NUL, or does not end in one";
        if (columns[i] > 0 && !is_list(field, columns[i]))
            return "a record has the wrong columns";
        if (i == SAMPLE_ATTACHED_TEXT && field.len > LIMIT_ATTACHED_TEXT)
            return "the attached text is no excerpt";
        if (field.len > (i == SAMPLE_HEADERS ? 2 * LIMIT_HEADERS : LIMIT_TEXT + LIMIT_VALUE * 4))
            return "a field is past its limit";
    }
    return NULL;
}
