/* The stored form of a sample. Version 1 is the byte 1 and a zstd frame with a checksum, holding
 * the fingerprint, the size (8 bytes, little-endian), the flags (4) and then each field in order,
 * ended by a NUL. Fields missing at the end read as empty and further ones are passed over, so a
 * new field needs no new version. */
#include <stdlib.h>
#include <unicode/ustring.h>
#include <zstd.h>

#include "mail/bounds.h"
#include "mail/sample.h"

enum {
    FORMAT_VERSION = 1,
    COMPRESSION_LEVEL = 1, /* level 3 saves 1% for 45% more time */
    KEPT_BYTES = 64 << 10, /* of working memory; few samples need more */
    SIZE_BYTES = 8,
    FLAG_BYTES = 4,
    FIXED_BYTES = sizeof(struct digest) + SIZE_BYTES + FLAG_BYTES
};

struct sample_codec {
    ZSTD_CCtx *packer;
    ZSTD_DCtx *unpacker;
    struct buf plain;
};

struct sample_codec *sample_codec_new(void)
{
    struct sample_codec *codec = calloc(1, sizeof *codec);
    if (codec == NULL)
        return NULL;
    codec->packer = ZSTD_createCCtx();
    codec->unpacker = ZSTD_createDCtx();
    if (codec->packer == NULL || codec->unpacker == NULL) {
        sample_codec_free(codec);
        return NULL;
    }
    ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_checksumFlag, 1);
    return codec;
}

void sample_codec_free(struct sample_codec *codec)
{
    if (codec == NULL)
        return;
    ZSTD_freeCCtx(codec->packer);
    ZSTD_freeDCtx(codec->unpacker);
    buf_free(&codec->plain);
    free(codec);
}

static void end_use(struct sample_codec *codec)
{
    if (codec->plain.capacity > KEPT_BYTES)
        buf_free(&codec->plain);
}

static void add_number(struct buf *out, uint64_t number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        buf_add_char(out, (char)(number >> (8 * i)));
}

static uint64_t read_number(struct span bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number |= (uint64_t)(uint8_t)bytes.data[i] << (8 * i);
    return number;
}

bool sample_pack(struct sample_codec *codec, const struct sample *sample, struct buf *out,
                 struct error *err)
{
    struct buf *plain = &codec->plain;
    buf_clear(plain);
    buf_add(plain, &sample->fingerprint, sizeof sample->fingerprint);
    add_number(plain, sample->size, SIZE_BYTES);
    add_number(plain, sample->flags, FLAG_BYTES);
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++) {
        buf_add(plain, sample->field[i].data, sample->field[i].len);
        buf_add_char(plain, '\0');
    }
    if (plain->len > LIMIT_UNPACKED_SAMPLE)
        return error_set(err, ERROR_TOO_LARGE, "a sample of %zu bytes is too large", plain->len);

    buf_clear(out);
    buf_add_char(out, FORMAT_VERSION);
    size_t bound = ZSTD_compressBound(plain->len);
    char *room = buf_reserve(out, bound);
    if (room == NULL || plain->failed)
        return error_no_memory(err);
    size_t len = ZSTD_compress2(codec->packer, room, bound, plain->data, plain->len);
    end_use(codec);
    if (ZSTD_isError(len))
        return error_set(err, ERROR_UNAVAILABLE, "pack a sample: %s", ZSTD_getErrorName(len));
    out->len += len;
    return true;
}

static bool damaged(struct error *err, const char *cause)
{
    return error_set(err, ERROR_DAMAGED, "a stored sample is damaged: %s", cause);
}

static bool decompress(struct sample_codec *codec, struct span packed, struct error *err)
{
    if (packed.len == 0)
        return damaged(err, "it is empty");
    unsigned version = (unsigned)read_number(span_take(&packed, 1));
    if (version != FORMAT_VERSION)
        return error_set(err, ERROR_DAMAGED,
                         "a stored sample has format %u, and this chaffd reads up to %d", version,
                         FORMAT_VERSION);
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.len);
    if (size < FIXED_BYTES || size > LIMIT_UNPACKED_SAMPLE)
        return damaged(err, "it states no possible size");
    buf_clear(&codec->plain);
    char *room = buf_reserve(&codec->plain, size);
    if (room == NULL)
        return error_no_memory(err);
    size_t len = ZSTD_decompressDCtx(codec->unpacker, room, size, packed.data, packed.len);
    if (ZSTD_isError(len))
        return damaged(err, ZSTD_getErrorName(len));
    codec->plain.len = len;
    return len == size || damaged(err, "it is shorter than it states");
}

static bool is_utf8(struct span text)
{
    UErrorCode status = U_ZERO_ERROR;
    if (!span_is_ascii(text))
        u_strFromUTF8(NULL, 0, NULL, text.data, (int32_t)text.len, &status);
    return status != U_INVALID_CHAR_FOUND;
}

static bool parse(struct span plain, struct sample *sample, struct error *err)
{
    size_t digest_size = sizeof sample->fingerprint;
    memcpy(&sample->fingerprint, span_take(&plain, digest_size).data, digest_size);
    sample->size = read_number(span_take(&plain, SIZE_BYTES));
    sample->flags = (unsigned)read_number(span_take(&plain, FLAG_BYTES));
    if (!is_utf8(plain))
        return damaged(err, "its text is not UTF-8");
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        sample->field[i] = span_cut(&plain, '\0');
    return true;
}

struct sample *sample_unpack(struct sample_codec *codec, struct span packed, struct error *err)
{
    struct sample borrowed;
    if (!decompress(codec, packed, err) || !parse(buf_span(&codec->plain), &borrowed, err))
        return NULL;
    struct sample *sample = sample_copy(&borrowed);
    end_use(codec);
    if (sample == NULL)
        error_no_memory(err);
    return sample;
}
