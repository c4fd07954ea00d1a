/* One HTTP request to chaffd's hook socket. libcurl takes longer to load than the hook may run. */
#ifndef HOOK_POST_H
#define HOOK_POST_H
#include <jansson.h>

#include "base/span.h"

struct answer {
    int status;   /* 0 if chaffd gave none */
    int failure;  /* then, the errno */
    json_t *body; /* may be NULL; the caller releases it */
};

/* `target` ends in "?" or "&", and the user is added to it. */
struct answer post(const char *socket_path, const char *target, const char *user,
                   struct span message);
#endif
