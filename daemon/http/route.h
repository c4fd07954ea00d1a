/* A route: all that decides who may ask for what, and where it runs. */
#ifndef DAEMON_HTTP_ROUTE_H
#define DAEMON_HTTP_ROUTE_H
#include "daemon/http/request.h"

#define ROLE_BIT(role) (1U << (role))
#define ANYONE 0 /* no token is needed */
#define ANY_ROLE (ROLE_BIT(ROLE_COUNT) - 1)
#define ON_LOOP LANE_COUNT /* for handlers that wait for nothing */

enum payload {
    PAYLOAD_NONE,
    PAYLOAD_JSON, /* an object with the route's members; an empty body is an empty object */
    PAYLOAD_MESSAGE,
    PAYLOAD_BULK,
};

enum route_flag {
    ROUTE_SCAN = 1 << 0,      /* counted as a scan, and given up after server.scan_timeout */
    ROUTE_HOOK = 1 << 1,      /* open on hook.socket, so it must suit users and the mail store */
    ROUTE_ANONYMOUS = 1 << 2, /* needs no token if rspamd.anonymous_scan is on */
    ROUTE_EDITS = 1 << 3,     /* its reply needs request->edits */
    ROUTE_SCORES = 1 << 4,    /* it tells a message's score, so users may ask only so often */
};

/* How another program's protocol, carried over HTTP, differs from our own API. */
struct dialect {
    enum channel channel;
    const char *token_header, *encoding_header; /* beside the standard ones */
    /* Is given each request header. */
    void (*read_header)(struct smtp_info *smtp, struct span name, struct span value);
    /* Adds to the JSON of a failed scan, on the loop thread. `busy` means the status 503. */
    void (*add_fallback)(struct request *request, bool busy, json_t *answer);
};

struct route {
    const char *method;
    const char *path; /* one of its segments may be a parameter, as {name} */
    unsigned roles;
    handler_fn *handler;
    enum lane lane;
    enum payload payload;
    param_set query, members, required;
    unsigned flags;
    enum label label;              /* that its message is learned with */
    prepare_fn *prepare;           /* or NULL */
    const struct dialect *dialect; /* or NULL */
};

struct route_table {
    const struct route *routes;
    size_t count;
};

enum channel route_channel(const struct route *route);

/* The route of the web page's files. */
extern const struct route asset_route;

/* Finds the route for a path that is still percent-encoded, in tables that end with NULL. HEAD is
 * GET. Without one, `allowed` gets the methods that the path has, if any. */
const struct route *route_find(const struct route_table *const *tables, const char *method,
                               const char *path, struct buf *allowed);

/* Reads the parameters in a path that matches the route, decoding them in place. */
bool route_read_path(const struct route *route, char *path, struct params *params,
                     struct error *err);
#endif
