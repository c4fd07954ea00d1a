/* Rate limits in fixed memory. Start from { 0 }. `now` is when_monotonic(). */
#ifndef HTTP_THROTTLE_H
#define HTTP_THROTTLE_H
#include <stdbool.h>
#include <sys/socket.h>

#define THROTTLE_BURST 20
#define THROTTLE_INTERVAL 3 /* seconds */
#define THROTTLE_SLOTS 4096

struct allowance {
    double whole_at; /* when it will have filled up again */
};

/* Takes one from an allowance that holds `burst`, and regains one every `interval` seconds. */
bool allowance_take(struct allowance *allowance, unsigned burst, double interval, double now);

/* An allowance for each IPv4 address or IPv6 /64, and one for all unix sockets. Clients whose
 * hashes collide share one. */
struct throttle {
    struct allowance slots[THROTTLE_SLOTS];
};

bool throttle_take(struct throttle *throttle, const struct sockaddr *client, double now);
#endif
