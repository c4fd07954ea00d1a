#include "tests/fuzz/mail_checks.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/mail/samples.h"
#include "tokenize/tokenize.h"

void require(bool holds, const char *failure)
{
    if (!holds) {
        fprintf(stderr, "check failed: %s\n", failure);
        abort();
    }
}

static void require_same(const struct sample *a, const struct sample *b)
{
    require(b != NULL, "no second sample");
    const char *difference = sample_difference(a, b);
    require(difference == NULL, difference);
}

void check_sample(const struct sample *sample)
{
    static struct sample_codec *codec;
    static struct tokenizer *tokenizer;
    static struct features features;
    static struct buf packed;
    if (codec == NULL) {
        codec = sample_codec_new();
        tokenizer = tokenizer_new(1);
    }
    struct error err = { 0 };
    require(tokenize(tokenizer, sample, &features), "no features");
    require(sample_pack(codec, sample, &packed, &err), err.text);
    struct sample *unpacked = sample_unpack(codec, buf_span(&packed), &err);
    require_same(sample, unpacked);
    sample_free(unpacked);
}

void check_message(struct span message)
{
    struct sample *whole = mail_read(&sample_options, message, NULL);
    require(whole != NULL, "no sample");
    const char *flaw = sample_flaw(whole);
    require(flaw == NULL, flaw);
    struct sample *chunked = read_in_chunks(message, 1 + message.len % 37, message.len);
    require_same(whole, chunked);
    check_sample(whole);
    sample_free(whole);
    sample_free(chunked);
}
