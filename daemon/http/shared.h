/* What all HTTP connections share. For the loop thread only. */
#ifndef HTTP_front_H
#define HTTP_front_H
#include "base/map.h"
#include "daemon/core/server.h"
#include "daemon/http/attempts.h"

#define STATUS_CLASSES 6

/* Costly requests, of which only a few from users may run at a time. */
enum quota {
    QUOTA_NONE,
    QUOTA_UNDO, /* rebuilds run in turn, so many would hold every thread of their lane */
    QUOTA_COUNT
};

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
    size_t quota_used[QUOTA_COUNT];
    /* Since the start. */
    int64_t replies[STATUS_CLASSES]; /* by the first digit of the status */
    int64_t failed_sign_ins;
};
#endif
