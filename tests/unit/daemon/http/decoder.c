/* The zstd decoder, which sees a body piece by piece. */
#include <string.h>
#include <zstd.h>

#include "base/buf.h"
#include "daemon/http/transport/decoder.h"
#include "tests/unit/unit.h"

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
    tcase_add_loop_test(tests, a_decoder_loses_nothing_to_pauses_or_cuts, 0, 2);
    tcase_add_test(tests, a_decoder_stops_at_its_limit);
}
