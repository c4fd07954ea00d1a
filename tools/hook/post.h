/* One request to chaffd: over its hook socket, or from another host with a token. */
#ifndef HOOK_POST_H
#define HOOK_POST_H
#include <jansson.h>

#include "daemon/dovecot/format.h"

#define STATUS_OK 200
#define complain(status, format, ...)                                                              \
    (fprintf(stderr, "chaffd-hook: " format "\n", __VA_ARGS__), status)

struct server {
    const char *socket;
    const char *url, *token_file, *ca_file; /* each may be NULL; a URL replaces the socket */
    bool patient; /* no mail waits for the answer, so a URL gets time for a large upload */
};

struct answer {
    int status;       /* 0 if there was none, or it was not chaffd's */
    json_t *body;     /* may be NULL; the caller releases it */
    struct error why; /* unless the status is 200 */
};

/* A report of this kind, or with NULL a check at delivery. */
struct answer post(const struct server *server, const struct report_kind *kind, const char *user,
                   struct span message);

/* Whether the same request may yet succeed: later, or once the admin has mended a token or URL. */
bool is_temporary(const struct server *server, const struct answer *answer);

/* Logs why the request failed, and gives the exit status for it. */
int explain(const struct server *server, const struct answer *answer);

/* The two transports. They set `why` only if there was no answer. */
struct answer post_to_socket(const char *path, const char *target, struct span message);
struct answer post_to_url(const struct server *server, const char *target, struct span message);
#endif
