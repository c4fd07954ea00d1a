/* The readers that see a body piece by piece. */
#include <string.h>
#include <zstd.h>

#include "daemon/http/raw_headers.h"
#include "daemon/http/transport/decoder.h"
#include "tests/unit/unit.h"

static const struct header_case {
    const char *message, *forged, *subject;
} header_cases[] = {
    { "x-spam-FLAG: a\r\nX-Spam-Flag : b\r\nSUBJECT: one\r\n\ttwo\r\nSubject: late\r\n\r\n",
      "{\"x-spam-FLAG\":0,\"X-Spam-Flag \":0}", " one\n\ttwo\n" },
    { "To: a\n X-Spam-Flag: folded\n\nX-Spam-Flag: body\nSubject: body\n", "{}", "" },
    { "To: a\r\n\r\nX-Spam-Flag: body\r\n", "{}", "" },
    { "Subject: s\nno colon\n more\nX-Chaffd-Id: 1", "{\"X-Chaffd-Id\":0}", " s\n" },
};

START_TEST(headers_are_noted_wherever_the_bytes_are_cut)
{
    const struct header_case *c = &header_cases[_i];
    struct span message = span_of(c->message);
    json_t *forged = json_loads(c->forged, 0, NULL);
    for (size_t cut = 0; cut <= message.len; cut++) {
        struct raw_headers *headers = raw_headers_new("X-Spam");
        raw_headers_feed(headers, (struct span){ message.data, cut });
        raw_headers_feed(headers, (struct span){ message.data + cut, message.len - cut });
        ck_assert_msg(json_equal(headers->forged, forged) && !headers->incomplete, "cut %zu", cut);
        ck_assert_str_eq(buf_text(&headers->subject), c->subject);
        raw_headers_free(headers);
    }
    json_decref(forged);
}
END_TEST

START_TEST(an_overlong_subject_is_given_up)
{
    struct raw_headers *headers = raw_headers_new("X-Spam");
    raw_headers_feed(headers, span_of("Subject:"));
    for (int i = 0; i < RAW_HEADERS_MAX_SUBJECT; i++)
        raw_headers_feed(headers, span_of(" word\n"));
    raw_headers_feed(headers, span_of("X-Spam-Flag: NO\n"));
    ck_assert(headers->subject_lost);
    ck_assert_uint_le(headers->subject.len, RAW_HEADERS_MAX_SUBJECT + 1);
    ck_assert_uint_eq(json_object_size(headers->forged), 1);
    raw_headers_free(headers);
}
END_TEST

static char plain[1 << 20], packed[1 << 12];

static struct span pack(void)
{
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (char)('a' + i % 23);
    size_t len = ZSTD_compress(packed, sizeof packed, plain, sizeof plain, 1);
    ck_assert(!ZSTD_isError(len));
    return (struct span){ packed, len };
}

static bool keep_and_pause(void *out, struct span bytes)
{
    buf_add(out, bytes.data, bytes.len);
    return false;
}

START_TEST(a_decoder_loses_nothing_to_pauses_or_cuts)
{
    struct span whole = pack();
    struct decoder *decoder = decoder_new();
    struct buf out = { 0 };
    struct error err;
    size_t step = _i == 0 ? 1 : whole.len;
    for (size_t at = 0; at < whole.len; at += step) {
        for (struct span piece = { whole.data + at, step }; piece.len > 0;) {
            size_t before = out.len;
            ck_assert(decoder_feed(decoder, &piece, keep_and_pause, &out, &err));
            ck_assert_uint_le(out.len - before, 2 * ZSTD_BLOCKSIZE_MAX);
        }
        ck_assert(decoder_finish(decoder, &err) == (at + step == whole.len));
    }
    ck_assert_uint_eq(out.len, sizeof plain);
    ck_assert(memcmp(out.data, plain, sizeof plain) == 0);
    buf_free(&out);
    decoder_free(decoder);
}
END_TEST

static bool count(void *total, struct span bytes)
{
    *(size_t *)total += bytes.len;
    return true;
}

START_TEST(a_decoder_stops_at_its_limit)
{
    struct span frame = pack(), input;
    struct decoder *decoder = decoder_new();
    struct error err;
    size_t total = 0;
    do
        input = frame;
    while (decoder_feed(decoder, &input, count, &total, &err) && total <= DECODER_MAX_OUTPUT);
    ck_assert_uint_eq(total, DECODER_MAX_OUTPUT);
    ck_assert_int_eq(err.kind, ERROR_TOO_LARGE);
    decoder_free(decoder);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, headers_are_noted_wherever_the_bytes_are_cut, header_cases);
    tcase_add_test(tests, an_overlong_subject_is_given_up);
    tcase_add_loop_test(tests, a_decoder_loses_nothing_to_pauses_or_cuts, 0, 2);
    tcase_add_test(tests, a_decoder_stops_at_its_limit);
}
