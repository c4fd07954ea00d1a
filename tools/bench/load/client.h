/* One client's blocking connection to a loopback port, and the protocols that it speaks. */
#ifndef TOOLS_BENCH_LOAD_CLIENT_H
#define TOOLS_BENCH_LOAD_CLIENT_H

#include "tools/milter/client.h"

struct client {
    struct listen_address address;
    FILE *in; /* NULL while it is closed */
};

void client_close(struct client *client);

struct request {
    struct span message;
    const char *user;
    const char *target, *token; /* for HTTP; the user's name completes a target that ends in = */
    bool reconnect;
};

/* Each sends one message, and succeeds when the server has dealt with it. The milter gets a
 * connection for each. */
bool http_send(struct client *client, const struct request *request, struct error *err);
bool milter_send(struct client *client, const struct request *request, struct error *err);
#endif
