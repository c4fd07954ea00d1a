/* Decompresses a zstd body as it arrives, within limits. */
#ifndef DAEMON_HTTP_TRANSPORT_DECODER_H
#define DAEMON_HTTP_TRANSPORT_DECODER_H
#include "base/error.h"
#include "base/span.h"

#define DECODER_MAX_OUTPUT (256 << 20)
#define DECODER_WINDOW_LOG 23 /* 8 MiB, the most that RFC 9659 lets HTTP use */

/* Returns false to ask for a pause. */
typedef bool decoder_sink_fn(void *context, struct span bytes);

/* NULL without memory. */
struct decoder *decoder_new(void);

/* Takes what it decodes off *input: all of it, unless the sink asks for a pause. */
bool decoder_feed(struct decoder *decoder, struct span *input, decoder_sink_fn *sink, void *context,
                  struct error *err);

/* Fails if the body stopped in the middle of a frame. */
bool decoder_finish(const struct decoder *decoder, struct error *err);

/* NULL is allowed. */
void decoder_free(struct decoder *decoder);
#endif
