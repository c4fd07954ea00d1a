/* The checks of chaffctl doctor. Each reports the first fault that it finds. */
#ifndef CHAFFCTL_HOST_CHECKS_H
#define CHAFFCTL_HOST_CHECKS_H
#include "tools/chaffctl/host/host.h"

#define RUN_SETUP "Make the changes that `chaffctl setup` prints."

enum health {
    HEALTH_OK,
    HEALTH_SKIPPED,
    HEALTH_WARNING,
    HEALTH_BROKEN
};

struct doctor {
    struct call *call;
    struct host host;
    const json_t *stats; /* the API's, for the admin */
    const char *state;   /* the daemon's folder */
    char finding[1024], fix[1024];
};

/* Each writes one of the two texts. found() yields its `health`. */
enum health found(struct doctor *doctor, enum health health, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void set_fix(struct doctor *doctor, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef enum health check_fn(struct doctor *doctor);

/* From the daemon's stats. */
check_fn check_daemon, check_database, check_nodes, check_disk, check_training, check_feedback;

/* The path that mail takes. */
check_fn check_sockets, check_postfix, check_milter, check_authentication;

/* The path that feedback takes. */
check_fn check_dovecot, check_hook, check_spool;

/* Both, with a real message. */
check_fn check_loop;
#endif
