/* The two ways by which a message reaches chaffd: its hook socket, or else its spool. */
#ifndef HOOK_POST_H
#define HOOK_POST_H
#include <jansson.h>

#include "base/span.h"

struct answer {
    int status;   /* 0 if chaffd gave none */
    int failure;  /* then, the errno */
    json_t *body; /* may be NULL; the caller releases it */
};

/* One HTTP request. libcurl takes longer to load than the hook may run. `target` ends in "?" or
 * "&", and the user is added to it. */
struct answer post(const char *socket_path, const char *target, const char *user,
                   struct span message);

/* Leaves a report in the spool. True once it is on disk; otherwise errno says why, and nothing is
 * left behind. */
bool drop_report(const char *spool, const char *label, const char *user, struct span message);
#endif
