/* One client's blocking connection to a loopback port, and the protocols that it speaks. */
#ifndef TOOLS_BENCH_LOAD_LINK_H
#define TOOLS_BENCH_LOAD_LINK_H
#include <stdint.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/error.h"

struct link {
    uint16_t port;
    FILE *in; /* NULL while it is closed */
    struct buf out;
};

/* Sends and empties `out`, connecting first if need be. */
bool link_send(struct link *link, struct error *err);

/* Reads exactly so many bytes, into `to` unless that is NULL. */
bool link_read(struct link *link, void *to, size_t len, struct error *err);
void link_close(struct link *link);

struct parcel {
    struct span message;
    const char *user;
    const char *target, *token; /* for HTTP; the user's name completes a target that ends in = */
    bool reconnect;
};

/* Each sends one message, and succeeds when the server has dealt with it. */
bool http_send(struct link *link, const struct parcel *parcel, struct error *err);
bool milter_send(struct link *link, const struct parcel *parcel, struct error *err);
#endif
