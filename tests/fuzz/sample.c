/* Any bytes as a stored sample, and as the contents of one: mutation alone would seldom get past
 * the checksum. */
#include <zstd.h>

#include "tests/fuzz/mail_checks.h"

static void check_unpacking(struct span packed)
{
    static struct sample_codec *codec;
    if (codec == NULL)
        codec = sample_codec_new();
    struct error err = { 0 };
    struct sample *sample = sample_unpack(codec, packed, &err);
    if (sample != NULL)
        check_sample(sample);
    else
        require(err.kind == ERROR_DAMAGED, "an error without its cause");
    sample_free(sample);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_unpacking((struct span){ (const char *)data, size });

    struct buf packed = { 0 };
    buf_add_char(&packed, 1);
    size_t bound = ZSTD_compressBound(size);
    char *room = buf_reserve(&packed, bound);
    packed.len += ZSTD_compress(room, bound, data, size, 1);
    check_unpacking(buf_span(&packed));
    buf_free(&packed);
    return 0;
}
