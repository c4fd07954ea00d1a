#include "mailbox/input.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "tests/unit/unit.h"

#define PIECE ((size_t)65536)

typedef void pack_fn(struct buf *out, struct span plain);

static void pack_gzip(struct buf *out, struct span plain)
{
    z_stream stream = { .next_in = (const Bytef *)plain.data, .avail_in = (uInt)plain.len };
    ck_assert_int_eq(deflateInit2(&stream, 9, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, plain.len);
    stream.next_out = (Bytef *)buf_reserve(out, stream.avail_out);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    out->len += stream.total_out;
    deflateEnd(&stream);
}

static void pack_zstd(struct buf *out, struct span plain)
{
    size_t room = ZSTD_compressBound(plain.len);
    out->len += ZSTD_compress(buf_reserve(out, room), room, plain.data, plain.len, 1);
}

static pack_fn *const packers[] = { pack_gzip, pack_zstd };

static void add_noise(struct buf *out, size_t len)
{
    for (unsigned state = 1; len > 0; len--, state = state * 1103515245 + 12345)
        buf_add_char(out, (char)('a' + (state >> 16) % 26));
}

START_TEST(joined_frames_of_any_size_come_back_whole)
{
    static const size_t sizes[] = { 1, PIECE - 1, PIECE, PIECE + 1, 4 * PIECE };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct buf plain = { 0 }, packed = { 0 }, got = { 0 };
        struct error err;
        add_noise(&plain, sizes[i]);
        packers[_i](&packed, buf_span(&plain));
        packers[_i](&packed, buf_span(&plain));
        ck_assert_msg(mailbox_read_message(unit_write("m", buf_span(&packed)), &got, &err), "%s",
                      err.text);
        ck_assert_uint_eq(got.len, 2 * plain.len);
        ck_assert_mem_eq(got.data, plain.data, plain.len);
        ck_assert_mem_eq(got.data + plain.len, plain.data, plain.len);
        buf_free(&plain);
        buf_free(&packed);
        buf_free(&got);
    }
}
END_TEST

START_TEST(a_file_cut_anywhere_is_damaged)
{
    struct buf packed = { 0 }, got = { 0 };
    packers[_i](&packed, span_of("Subject: hello\n\nhello hello hello\n"));
    for (size_t len = 4; len < packed.len; len++) {
        struct error err;
        ck_assert(
            !mailbox_read_message(unit_write("m", (struct span){ packed.data, len }), &got, &err));
        ck_assert_int_eq(err.kind, ERROR_DAMAGED);
    }
    buf_free(&packed);
    buf_free(&got);
}
END_TEST

START_TEST(expansion_is_capped)
{
    static const char zeros[16 * PIECE];
    struct buf frame = { 0 }, packed = { 0 }, got = { 0 };
    packers[_i](&frame, (struct span){ zeros, sizeof zeros });
    for (int i = 0; i < 200; i++)
        buf_add(&packed, frame.data, frame.len);
    const char *path = unit_write("m", buf_span(&packed));
    struct error err;
    ck_assert(!mailbox_read_message(path, &got, &err));
    ck_assert_int_eq(err.kind, ERROR_TOO_LARGE);
    ck_assert_uint_le(got.len, MAILBOX_MAX_MESSAGE + PIECE);

    struct input *input = input_open(path, &err);
    for (bool ended = false; input_read(input, &got, &ended, &err); buf_clear(&got))
        ck_assert(!ended);
    ck_assert_str_eq(err.text, "expands more than 200 times");
    input_close(input);
    buf_free(&frame);
    buf_free(&packed);
    buf_free(&got);
}
END_TEST

static const struct {
    const char *start, *want;
} refusals[] = {
    { "CRYPTED\x03\x07", "encrypted" },
    { "BZh91AY", "bzip2" },
    { "Dovecot-LZ4\r*", "lz4" },
    { "2 M1e C6b2f\n", "dbox" },
};

START_TEST(what_only_dovecot_reads_is_named)
{
    struct buf got = { 0 };
    struct error err;
    ck_assert(!mailbox_read_message(unit_write("m", span_of(refusals[_i].start)), &got, &err));
    ck_assert_ptr_nonnull(strstr(err.text, refusals[_i].want));
}
END_TEST

START_TEST(a_folder_is_no_message)
{
    struct buf got = { 0 };
    struct error err;
    ck_assert(!mailbox_read_message(unit_scratch(), &got, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "Is a directory"));
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, joined_frames_of_any_size_come_back_whole, packers);
    unit_add_table(tests, a_file_cut_anywhere_is_damaged, packers);
    unit_add_table(tests, expansion_is_capped, packers);
    unit_add_table(tests, what_only_dovecot_reads_is_named, refusals);
    tcase_add_test(tests, a_folder_is_no_message);
}
