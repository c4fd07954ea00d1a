#include <string.h>

#include "tests/unit/mail/expect.h"

/* Stores hold samples in this form, so it must always be read. Field N holds "field N é". */
static const char version_1[] =
    "\x01\x28\xb5\x2f\xfd\x24\xde\x05\x03\x00\xa4\x03\x30\x31\x32\x33\x34\x35\x36\x37\x38\x39"
    "\x61\x62\x63\x64\x65\x66\x00\xf2\x05\x2a\x01\x00\x00\x00\x09\x00\x00\x00\x66\x69\x65\x6c"
    "\x64\x20\x30\x20\xc3\xa9\x31\x32\x33\x34\x35\x36\x37\x38\x39\x31\x31\x31\x31\x31\x31\x36"
    "\x20\xc3\xa9\x00\x10\x00\x77\x18\xb1\xc3\x5c\x1d\x86\xd1\x61\x64\x0e\x03\xe4\xc0\x0f\x6c"
    "\x06\xb6\x80\x7d\x60\x33\xb0\x05\xec\x03\x9b\x81\x2d\x60\x5f\x3b\x2b\x4f\x93\xe6\x42\x49";

static const struct span packed = BYTES(version_1);
static struct sample_codec *codec;

static void open_codec(void)
{
    codec = sample_codec_new();
}

static void close_codec(void)
{
    sample_codec_free(codec);
}

START_TEST(version_1_still_reads)
{
    struct error err;
    struct sample *sample = sample_unpack(codec, packed, &err);
    ck_assert_msg(sample != NULL, "%s", err.text);
    ck_assert_mem_eq(sample->fingerprint.bytes, "0123456789abcdef", 16);
    ck_assert_uint_eq(sample->size, 5000000000);
    ck_assert_uint_eq(sample->flags, SAMPLE_TRUNCATED | 1 << 3);
    expect_field("first", sample, SAMPLE_HEADERS, "field 0 é");
    expect_field("text", sample, SAMPLE_TEXT, "field 6 é");
    expect_field("links", sample, SAMPLE_LINKS, "field 10 é");
    expect_field("last", sample, SAMPLE_MAIL_FROM, "field 16 é");
    sample_free(sample);
}
END_TEST

static const char *const messages[] = {
    "",
    "From: Zoë <z@example.org>\nSubject: Hi\nContent-Type: text/html\n\n<a href=x>a</a><p hidden>b",
};

START_TEST(a_sample_survives_packing)
{
    struct error err;
    struct buf out = { 0 };
    struct envelope envelope = { "192.0.2.1", "host", "helo", "a@b" };
    struct sample *sample = mail_read(&sample_options, span_of(messages[_i]), &envelope);
    buf_add_text(&out, "earlier contents");
    ck_assert(sample_pack(codec, sample, &out, &err));
    struct sample *copy = sample_unpack(codec, buf_span(&out), &err);
    ck_assert_ptr_nonnull(copy);
    ck_assert_pstr_eq(sample_difference(sample, copy), NULL);
    ck_assert_pstr_eq(sample_flaw(copy), NULL);
    sample_free(sample);
    sample_free(copy);
    buf_free(&out);
}
END_TEST

START_TEST(damage_is_an_error_or_harmless)
{
    struct error err;
    struct sample *intact = sample_unpack(codec, packed, &err);
    for (size_t i = 0; i < packed.len; i++) {
        ck_assert_ptr_null(sample_unpack(codec, (struct span){ packed.data, i }, &err));
        ck_assert_int_eq(err.kind, ERROR_DAMAGED);
        char flipped[sizeof version_1];
        memcpy(flipped, version_1, sizeof flipped);
        flipped[i] ^= 0x10;
        struct sample *sample = sample_unpack(codec, (struct span){ flipped, packed.len }, &err);
        ck_assert(sample == NULL ? err.kind == ERROR_DAMAGED : !sample_difference(sample, intact));
        sample_free(sample);
    }
    sample_free(intact);
}
END_TEST

START_TEST(a_later_format_is_named)
{
    struct error err;
    ck_assert_ptr_null(sample_unpack(codec, span_of("\x02rest"), &err));
    ck_assert_ptr_nonnull(strstr(err.text, "format 2"));
}
END_TEST

START_TEST(stored_text_must_be_utf8)
{
    struct error err;
    struct buf out = { 0 };
    ck_assert(sample_pack(codec, &(struct sample){ .field = { BYTES("\xff") } }, &out, &err));
    ck_assert_ptr_null(sample_unpack(codec, buf_span(&out), &err));
    ck_assert_ptr_nonnull(strstr(err.text, "UTF-8"));
    buf_free(&out);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, open_codec, close_codec);
    tcase_add_test(tests, version_1_still_reads);
    unit_add_table(tests, a_sample_survives_packing, messages);
    tcase_add_test(tests, damage_is_an_error_or_harmless);
    tcase_add_test(tests, a_later_format_is_named);
    tcase_add_test(tests, stored_text_must_be_utf8);
}
