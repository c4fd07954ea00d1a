/* An MTA's side of the milter protocol, for one message. Like Postfix, it leaves out the steps that
 * the milter declines, and sends only when it has to wait for an answer. */
#ifndef TOOLS_MILTER_CLIENT_H
#define TOOLS_MILTER_CLIENT_H
#include <stdio.h>

#include "base/span.h"
#include "config/address.h"

/* A blocking connection, on which each step may take `seconds`, or with 0 any time. It is read
 * through the stream, and written through its descriptor. */
FILE *socket_open(const struct listen_address *address, int seconds, struct error *err);

struct milter_mail {
    const char *server_name, *client_name, *queue_id;
    const char *sender, *recipient; /* without angle brackets */
    struct span message;            /* with LF line ends in its header */
    const char *header;             /* whose edits are noted; may be NULL */
};

struct milter_result {
    /* 'c' to continue, 'a' to accept, 'd' to discard, 'r' to reject, 't' to defer, or 'y' for a
     * reply of the milter's own. */
    char verdict;
    bool removed_header; /* or changed it */
    char added[512];     /* the first value that it gave that header */
};

/* The caller closes the socket. */
bool milter_client_send(FILE *socket, const struct milter_mail *mail, struct milter_result *result,
                        struct error *err);
#endif
