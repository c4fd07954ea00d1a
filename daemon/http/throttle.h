/* Rate limits in fixed memory. Start from { 0 }. `now` is when_monotonic(). */
#ifndef DAEMON_HTTP_THROTTLE_H
#define DAEMON_HTTP_THROTTLE_H
#include <stdbool.h>
#include <sys/socket.h>

#define THROTTLE_BURST 20
#define THROTTLE_INTERVAL 3 /* seconds */
#define THROTTLE_SLOTS 4096

struct rate_limit {
    double full_at; /* when it will have filled up again */
};

/* A token bucket: takes one token, if there is one. It holds `burst`, and gains one every
 * `interval` seconds. */
bool rate_limit_take(struct rate_limit *rate_limit, unsigned burst, double interval, double now);

/* A limit for each IPv4 address or IPv6 /64, and one for all unix sockets. Clients whose
 * hashes collide share one. */
struct throttle {
    struct rate_limit slots[THROTTLE_SLOTS];
};

struct rate_limit *throttle_limit(struct throttle *throttle, const struct sockaddr *client);

/* Takes from that limit, at the rate above. */
bool throttle_take(struct throttle *throttle, const struct sockaddr *client, double now);
#endif
