/* The table of routes: all that decides who may ask for what, and where it runs. */
#ifndef DAEMON_HTTP_API_ROUTES_H
#define DAEMON_HTTP_API_ROUTES_H
#include "daemon/core/workers.h"
#include "daemon/http/request.h"

#define ROLE_BIT(role) (1U << (role))
#define ON_LOOP LANE_COUNT /* for handlers that wait for nothing */

enum payload {
    PAYLOAD_NONE,
    PAYLOAD_JSON, /* an object with the route's members; an empty body is an empty object */
    PAYLOAD_MESSAGE,
    PAYLOAD_BULK,
};

enum route_flag {
    ROUTE_SCAN = 1 << 0,   /* counted as a scan, and given up after server.scan_timeout */
    ROUTE_HOOK = 1 << 1,   /* open on hook.socket, so it must suit users and the mail store */
    ROUTE_RSPAMD = 1 << 2, /* parameters and the token come in Rspamd's headers */
};

struct route {
    const char *method;
    const char *path; /* one of its segments may be a parameter, as {name} */
    unsigned roles;   /* 0: no token is needed */
    handler_fn *handler;
    enum lane lane;
    enum payload payload;
    param_set query, members, required;
    unsigned flags;
    enum quota quota;
    prepare_fn *prepare; /* or NULL */
};

extern const struct route routes[];
extern const size_t route_count;

/* The route of the web page's files. */
extern const struct route asset_route;

/* Finds the route for a path that is still percent-encoded. HEAD is GET. Without one, `allowed`
 * gets the methods that the path has, if any. */
const struct route *route_find(const char *method, const char *path, struct buf *allowed);

/* Reads the parameters in a path that matches the route, decoding them in place. */
bool route_read_path(const struct route *route, char *path, struct params *params,
                     struct error *err);
#endif
