#include "daemon/http/transport/decoder.h"

#include <stdlib.h>
#include <zstd.h>

struct decoder {
    ZSTD_DStream *stream;
    size_t produced;
    bool in_frame;
    char output[32 << 10];
};

struct decoder *decoder_new(void)
{
    struct decoder *decoder = calloc(1, sizeof *decoder);
    if (decoder == NULL)
        return NULL;
    decoder->stream = ZSTD_createDStream();
    if (decoder->stream == NULL) {
        free(decoder);
        return NULL;
    }
    ZSTD_DCtx_setParameter(decoder->stream, ZSTD_d_windowLogMax, DECODER_WINDOW_LOG);
    return decoder;
}

bool decoder_feed(struct decoder *decoder, struct span *input, decoder_sink_fn *sink, void *context,
                  struct error *err)
{
    ZSTD_inBuffer in = { input->data, input->len, 0 };
    bool wanted = true, pending = false;
    /* Output that is pending at the end of the input has no later call to wait for. */
    while (in.pos < in.size ? wanted : pending) {
        ZSTD_outBuffer out = { decoder->output, sizeof decoder->output, 0 };
        size_t hint = ZSTD_decompressStream(decoder->stream, &out, &in);
        if (ZSTD_isError(hint))
            return error_set(err, ERROR_INVALID, "decompress the body: %s",
                             ZSTD_getErrorName(hint));
        decoder->produced += out.pos;
        if (decoder->produced > DECODER_MAX_OUTPUT)
            return error_set(err, ERROR_TOO_LARGE, "the body decompresses to more than %d MiB",
                             DECODER_MAX_OUTPUT >> 20);
        decoder->in_frame = hint != 0;
        pending = decoder->in_frame && out.pos == out.size;
        if (out.pos > 0 && !sink(context, (struct span){ decoder->output, out.pos }))
            wanted = false;
    }
    *input = (struct span){ input->data + in.pos, in.size - in.pos };
    return true;
}

bool decoder_finish(const struct decoder *decoder, struct error *err)
{
    return !decoder->in_frame ||
           error_set(err, ERROR_INVALID, "decompress the body: it ends within a frame");
}

void decoder_free(struct decoder *decoder)
{
    if (decoder != NULL)
        ZSTD_freeDStream(decoder->stream);
    free(decoder);
}
