/* What all HTTP connections share. For the loop thread only. */
#ifndef HTTP_front_H
#define HTTP_front_H
#include "base/map.h"
#include "daemon/core/server.h"
#include "daemon/http/attempts.h"

#define STATUS_CLASSES 6

/* What one user has taken, with whichever of their tokens. */
struct allowance {
    uint64_t owner;
    size_t requests, decoders; /* under way */
    struct rate_limit scores;
};

struct http_shared {
    struct server *server;
    const struct route_table *const *tables; /* ends with NULL */
    struct throttle sign_ins;                /* with bad tokens, by client */
    struct attempts attempts;                /* which workers use too */
    struct map allowances;
    struct rate_limit log_lines;
    size_t exchanges; /* requests that have begun and not ended */
    size_t decoders;  /* compressed uploads among them */
    /* Since the start. */
    int64_t replies[STATUS_CLASSES]; /* by the first digit of the status */
    int64_t failed_sign_ins;
};
#endif
