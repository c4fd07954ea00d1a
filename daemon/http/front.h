/* What all HTTP connections share. For the loop thread only. */
#ifndef HTTP_FRONT_H
#define HTTP_FRONT_H
#include "daemon/http/throttle.h"
#include "daemon/server.h"

#define STATUS_CLASSES 6

struct front {
    struct server *server;
    struct throttle sign_ins; /* failed ones, by client */
    struct allowance log_lines;
    size_t exchanges;     /* requests that have begun and not ended */
    size_t decoders;      /* compressed uploads among them */
    size_t user_rebuilds; /* and those of users that may rebuild the model */
    /* Since the start. */
    int64_t replies[STATUS_CLASSES]; /* by the first digit of the status */
    int64_t failed_sign_ins;
};
#endif
