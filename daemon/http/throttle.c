#include "daemon/http/throttle.h"

#include <math.h>
#include <netinet/in.h>
#include <xxhash.h>

enum {
    IPV6_NETWORK_BYTES = 8
};

bool rate_limit_take(struct rate_limit *rate_limit, unsigned burst, double interval, double now)
{
    double owed = fmax(rate_limit->full_at - now, 0);
    if (owed > (burst - 1) * interval)
        return false;
    rate_limit->full_at = now + owed + interval;
    return true;
}

static uint64_t hash_client(const struct sockaddr *client)
{
    if (client->sa_family == AF_INET) {
        const struct in_addr *address = &((const struct sockaddr_in *)client)->sin_addr;
        return XXH3_64bits(address, sizeof *address);
    }
    if (client->sa_family != AF_INET6)
        return 0;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)client)->sin6_addr;
    return XXH3_64bits(address,
                       IN6_IS_ADDR_V4MAPPED(address) ? sizeof *address : IPV6_NETWORK_BYTES);
}

struct rate_limit *throttle_limit(struct throttle *throttle, const struct sockaddr *client)
{
    return &throttle->slots[hash_client(client) % THROTTLE_SLOTS];
}

bool throttle_take(struct throttle *throttle, const struct sockaddr *client, double now)
{
    return rate_limit_take(throttle_limit(throttle, client), THROTTLE_BURST, THROTTLE_INTERVAL,
                           now);
}
