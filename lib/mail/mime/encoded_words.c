#include "mail/mime/encoded_words.h"

#include <sodium.h>
#include <unicode/utf8.h>

#include "mail/mime/charset.h"
#include "mail/mime/transfer.h"

enum {
    LONGEST_LABEL = 64,
    BYTES_PER_WORD = 45 /* which come to 72 of the 75 characters allowed */
};

struct word {
    struct span label, text;
    bool base64;
    size_t len; /* of the whole */
};

enum word_syntax {
    WORD_VALID,
    WORD_INVALID,
    WORD_UNCLOSED /* so nothing after it is a word either */
};

static enum word_syntax parse_word(struct span value, struct word *word)
{
    struct span rest = value;
    if (!span_equal(span_take(&rest, 2), LITERAL("=?")))
        return WORD_INVALID;
    struct span head = { rest.data, rest.len < LONGEST_LABEL ? rest.len : LONGEST_LABEL };
    struct span label = span_take(&rest, span_find(head, '?'));
    struct span method = span_take(&rest, 3);
    word->base64 = span_is_fold(method, "?b?");
    if (!word->base64 && !span_is_fold(method, "?q?"))
        return WORD_INVALID;
    word->label = span_cut(&label, '*'); /* a language may follow (RFC 2231, 5) */
    word->text = span_take(&rest, span_search(rest, LITERAL("?=")));
    word->len = value.len - rest.len + 2;
    return rest.len > 0 ? WORD_VALID : WORD_UNCLOSED;
}

bool words_start_encoded(struct span value)
{
    struct word word;
    return parse_word(value, &word) == WORD_VALID;
}

/* The bytes of adjacent words with one label. They are converted together, as senders split
 * characters between words. */
struct run {
    struct span label;
    struct buf bytes;
};

static void end_run(struct run *run, struct buf *out)
{
    if (run->bytes.len == 0)
        return;
    struct charset charset;
    charset_begin(&charset, run->label, sink_to_buf(out));
    charset_feed(&charset, buf_span(&run->bytes));
    out->failed |= !charset_finish(&charset);
    run->bytes.len = 0;
}

static void add_word(struct run *run, const struct word *word, struct buf *out)
{
    /* ISO 2022 forbids two escapes in a row, which joining after one would give. */
    if (run->label.len != word->label.len || span_ends(buf_span(&run->bytes), "\x1b(B") ||
        strncasecmp(run->label.data, word->label.data, word->label.len) != 0)
        end_run(run, out);
    run->label = word->label;

    struct transfer transfer = {
        .encoding = word->base64 ? TRANSFER_BASE64 : TRANSFER_QUOTED_PRINTABLE,
        .out = sink_to_buf(&run->bytes),
    };
    for (struct span rest = word->text; rest.len > 0;) {
        transfer_feed(&transfer, span_take(&rest, span_find(rest, '_')));
        if (span_take(&rest, 1).len > 0)
            transfer_feed(&transfer, LITERAL(" "));
    }
    transfer_finish(&transfer);
}

void words_decode(struct buf *out, struct span value)
{
    struct run run = { .label = LITERAL("") };
    bool after_word = false;
    for (struct span rest = value; rest.len > 0;) {
        struct word word;
        span_take(&rest, span_search(rest, LITERAL("=?")));
        enum word_syntax syntax = parse_word(rest, &word);
        if (syntax == WORD_UNCLOSED)
            break;
        if (syntax == WORD_INVALID) {
            span_take(&rest, 1);
            continue;
        }
        struct span between = span_take(&value, value.len - rest.len);
        if (!after_word || span_trim(between).len > 0) {
            end_run(&run, out);
            buf_add(out, between.data, between.len);
        }
        add_word(&run, &word, out);
        after_word = true;
        span_take(&rest, word.len);
        value = rest;
    }
    end_run(&run, out);
    buf_add(out, value.data, value.len);
    out->failed |= run.bytes.failed;
    buf_free(&run.bytes);
}

void words_encode(struct buf *out, struct span text)
{
    while (text.len > 0) {
        size_t len = BYTES_PER_WORD;
        while (len < text.len && len > BYTES_PER_WORD - 3 && U8_IS_TRAIL(text.data[len]))
            len--;
        struct span piece = span_take(&text, len);
        char digits[BYTES_PER_WORD / 3 * 4 + 1];
        sodium_bin2base64(digits, sizeof digits, (const unsigned char *)piece.data, piece.len,
                          sodium_base64_VARIANT_ORIGINAL);
        buf_printf(out, "=?UTF-8?B?%s?=%s", digits, text.len > 0 ? " " : "");
    }
}
