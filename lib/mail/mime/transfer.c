#include "mail/mime/transfer.h"

#include <stdint.h>

enum {
    BLOCK_SIZE = 4096
};

/* The value of each base64 digit, plus one; 0 for other bytes. */
/* clang-format off */
static const uint8_t base64_digits[256] = {
    ['A'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13,
    ['N'] = 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26,
    ['a'] = 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39,
    ['n'] = 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52,
    ['0'] = 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, ['+'] = 63, ['/'] = 64,
};
/* clang-format on */

enum transfer_encoding transfer_encoding_of(struct span label)
{
    if (span_is_fold(label, "base64"))
        return TRANSFER_BASE64;
    if (span_is_fold(label, "x-uuencode") || span_is_fold(label, "uuencode") ||
        span_is_fold(label, "x-uue"))
        return TRANSFER_UUENCODE;
    return span_is_fold(label, "quoted-printable") ? TRANSFER_QUOTED_PRINTABLE : TRANSFER_IDENTITY;
}

static size_t decode_base64(struct transfer *transfer, struct span in, char *out)
{
    const uint8_t *bytes = (const uint8_t *)in.data;
    unsigned bits = transfer->bits, count = transfer->bit_count;
    size_t len = 0;
    for (size_t i = 0; i < in.len; i++) {
        unsigned digit = base64_digits[bytes[i]];
        if (digit == 0) {
            if (bytes[i] == '=') /* another run may follow the padding */
                count = 0;
            continue;
        }
        bits = bits << 6 | (digit - 1);
        count += 6;
        if (count >= 8) {
            count -= 8;
            out[len++] = (char)(bits >> count);
        }
    }
    transfer->bits = bits;
    transfer->bit_count = count;
    return len;
}

static size_t decode_uuencode(struct transfer *transfer, struct span in, char *out)
{
    size_t len = 0;
    for (size_t i = 0; i < in.len; i++) {
        char c = in.data[i];
        /* The lines "begin" and "end" do not start with a digit. */
        bool is_digit = c >= ' ' && c <= '`';
        unsigned value = is_digit ? (unsigned)(c - ' ') % 64 : 0;
        if (!transfer->in_line) {
            transfer->line_left = value;
            transfer->bit_count = 0;
        } else if (is_digit && transfer->line_left > 0) {
            transfer->bits = transfer->bits << 6 | value;
            transfer->bit_count += 6;
        }
        if (transfer->bit_count >= 8) {
            transfer->bit_count -= 8;
            transfer->line_left--;
            out[len++] = (char)(transfer->bits >> transfer->bit_count);
        }
        transfer->in_line = c != '\n';
    }
    return len;
}

/* Goes on with an escape. False if c is no part of it; what was held then stands for itself. */
static bool continue_escape(struct transfer *transfer, char c, char *out, size_t *len)
{
    bool has_digit = transfer->escape_len == 2 && transfer->escape[1] != ' ';
    int value = ascii_hex_value(c);
    if (has_digit && value >= 0) {
        out[(*len)++] = (char)(ascii_hex_value(transfer->escape[1]) * 16 + value);
        transfer->escape_len = 0;
    } else if (!has_digit && c == '\n') {
        transfer->escape_len = 0;
    } else if ((!has_digit && ascii_is_space(c)) || (transfer->escape_len == 1 && value >= 0)) {
        transfer->escape[1] = value >= 0 ? c : ' ';
        transfer->escape_len = 2;
    } else {
        memcpy(out + *len, transfer->escape, transfer->escape_len);
        *len += transfer->escape_len;
        transfer->escape_len = 0;
        return false;
    }
    return true;
}

static size_t decode_quoted_printable(struct transfer *transfer, struct span in, char *out)
{
    size_t len = 0;
    while (in.len > 0) {
        if (transfer->escape_len > 0) {
            span_take(&in, continue_escape(transfer, in.data[0], out, &len));
            continue;
        }
        struct span run = span_take(&in, span_find(in, '='));
        memcpy(out + len, run.data, run.len);
        len += run.len;
        transfer->escape[0] = '=';
        transfer->escape_len = span_take(&in, 1).len;
    }
    return len;
}

void transfer_feed(struct transfer *transfer, struct span chunk)
{
    static size_t (*const decoders[])(struct transfer *, struct span, char *) = {
        [TRANSFER_BASE64] = decode_base64,
        [TRANSFER_QUOTED_PRINTABLE] = decode_quoted_printable,
        [TRANSFER_UUENCODE] = decode_uuencode,
    };
    if (transfer->encoding == TRANSFER_IDENTITY) {
        sink_write(transfer->out, chunk);
        return;
    }
    while (chunk.len > 0) {
        char out[BLOCK_SIZE + sizeof transfer->escape];
        struct span in = span_take(&chunk, BLOCK_SIZE);
        size_t len = decoders[transfer->encoding](transfer, in, out);
        sink_write(transfer->out, (struct span){ out, len });
    }
}

void transfer_finish(struct transfer *transfer)
{
    /* An equals sign at the very end is a soft line break. */
    if (transfer->escape_len == 2 && transfer->escape[1] != ' ')
        sink_write(transfer->out, (struct span){ transfer->escape, transfer->escape_len });
    transfer->escape_len = 0;
}
