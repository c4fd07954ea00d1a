/* What the stages of the reader share: each takes chunks and writes to the next. */
#ifndef MAIL_STREAM_H
#define MAIL_STREAM_H
#include "base/buf.h"

struct sink {
    void (*write)(void *context, struct span chunk);
    void *context;
};

static inline void sink_write(struct sink sink, struct span chunk)
{
    if (chunk.len > 0)
        sink.write(sink.context, chunk);
}

static inline void sink_append(void *buf, struct span chunk)
{
    buf_add(buf, chunk.data, chunk.len);
}

static inline struct sink sink_to_buf(struct buf *buf)
{
    return (struct sink){ sink_append, buf };
}
#endif
