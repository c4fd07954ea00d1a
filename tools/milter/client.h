/* An MTA's side of the milter protocol, for one message. Like Postfix, it leaves out the steps that
 * the milter declines, and sends only when it has to wait for an answer. */
#ifndef TOOLS_MILTER_CLIENT_H
#define TOOLS_MILTER_CLIENT_H
#include <stdio.h>

#include "base/span.h"

struct milter_mail {
    const char *server_name, *client_name, *queue_id;
    const char *sender, *recipient; /* without angle brackets */
    struct span message;            /* with LF line ends in its header */
    /* If set, is told of each header that the milter adds, or that it changes or removes. */
    void (*edit)(void *context, struct span name, struct span value, bool added);
    void *context;
};

/* The letter of the milter's verdict: 'c' to continue, 'a' to accept, 'd' to discard, 'r' to
 * reject, 't' to defer, 'y' for a reply of its own. 0 if it does not answer as a milter. The caller
 * closes the socket. */
char milter_client_send(FILE *socket, const struct milter_mail *mail);
#endif
