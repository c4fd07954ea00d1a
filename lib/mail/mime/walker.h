/* Splits a message into headers and parts (RFC 2046) as its bytes arrive, without recursion. */
#ifndef MAIL_MIME_WALKER_H
#define MAIL_MIME_WALKER_H
#include "mail/bounds.h"
#include "mail/mime/part.h"
#include "mail/mime/transfer.h"

/* Any of these may be NULL. Spans last for the call, but the part that `begin` gets lasts until
 * `end`. */
struct walker_events {
    /* Of the outermost message: each header, unfolded and with its name in lower case, and then
     * the raw bytes of the body. */
    void (*header)(void *context, struct span name, struct span value);
    void (*body)(void *context, struct span chunk);

    /* Each header of a part or of an attached message, likewise. */
    void (*inner_header)(void *context, struct span name, struct span value);

    /* A multipart opens, each of its children starts, and it closes. */
    void (*open)(void *context, const struct part *multipart);
    void (*child)(void *context);
    void (*close)(void *context);

    /* A part with content. `begin` says whether `data` should get it, with the transfer encoding
     * undone. The line end before a boundary counts as content. */
    bool (*begin)(void *context, const struct part *part);
    void (*data)(void *context, struct span chunk);
    void (*end)(void *context);

    /* If set, an attached message that is not transfer-encoded is announced here and then walked
     * too. Otherwise it is a part with content. */
    void (*message)(void *context, const struct part *part);
};

struct walker_result {
    bool truncated, malformed;
    bool failed; /* memory ran out */
};

/* NULL without memory. The events must outlast the walker. */
struct walker *walker_new(const struct walker_events *events, void *context);
void walker_feed(struct walker *walker, struct span chunk);

/* Ends whatever is still open, with its events, and frees the walker. */
struct walker_result walker_finish(struct walker *walker);
#endif
