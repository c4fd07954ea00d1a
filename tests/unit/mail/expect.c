#include "tests/unit/mail/expect.h"

#include "mail/stream.h"

enum {
    SHORT_MESSAGE = 2000
};

static void expect_same(const char *label, const struct sample *whole, struct sample *other)
{
    const char *difference = sample_difference(whole, other);
    if (difference != NULL)
        ck_abort_msg("%s: cutting the message changes %s", label, difference);
    sample_free(other);
}

struct sample *read_checked(const char *label, struct span message)
{
    struct sample *whole = mail_read(&sample_options, message, NULL);
    ck_assert_ptr_nonnull(whole);
    ck_assert_msg(sample_flaw(whole) == NULL, "%s: %s", label, sample_flaw(whole));
    expect_same(label, whole, read_in_chunks(message, message.len < SHORT_MESSAGE ? 1 : 999, 1));
    for (size_t cut = 1; message.len < SHORT_MESSAGE && cut < message.len; cut++) {
        struct mail_reader *reader = mail_reader_new(&sample_options);
        struct span rest = message;
        mail_reader_feed(reader, span_take(&rest, cut));
        mail_reader_feed(reader, rest);
        expect_same(label, whole, mail_reader_finish(reader, NULL));
    }
    return whole;
}

void expect_field(const char *label, const struct sample *sample, enum sample_field field,
                  const char *want)
{
    bool is_text = field == SAMPLE_TEXT || field == SAMPLE_HIDDEN || field == SAMPLE_ALTERNATIVE ||
                   field == SAMPLE_ATTACHED_TEXT;
    struct buf got = { 0 };
    for (const char *c = sample->field[field].data; *c != '\0'; c++)
        buf_add_char(&got, is_text && *c == '\n' ? ' ' : *c);
    ck_assert_msg(span_is(buf_span(&got), want), "%s: field %d is \"%.500s\", not \"%s\"", label,
                  field, buf_text(&got), want);
    buf_free(&got);
}

void expect_reading(const char *label, struct span message, enum sample_field field,
                    const char *want)
{
    struct sample *sample = read_checked(label, message);
    expect_field(label, sample, field, want);
    sample_free(sample);
}
