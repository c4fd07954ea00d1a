/* Limits wrong passwords, for each client and for each user. Safe on any thread. */
#ifndef DAEMON_HTTP_ATTEMPTS_H
#define DAEMON_HTTP_ATTEMPTS_H
#include <pthread.h>
#include <stdint.h>

#include "daemon/http/throttle.h"

/* A user's allowance fills faster than a client's, so one client cannot keep a user out. */
#define ATTEMPTS_USER_BURST 10
#define ATTEMPTS_USER_INTERVAL 60 /* seconds */
#define ATTEMPTS_CLIENT_BURST 20
#define ATTEMPTS_CLIENT_INTERVAL 120

/* Start from { .lock = PTHREAD_MUTEX_INITIALIZER }. */
struct attempts {
    pthread_mutex_t lock;
    struct throttle clients, users;
    _Atomic int64_t next_probe; /* until then, the IMAP server is known to tell domains apart */
};

/* Call it before a password is checked, so that attempts which run together all count. Returns 0 if
 * it may be, and otherwise the seconds within which another may. */
unsigned attempts_take(struct attempts *attempts, const struct sockaddr *client, const char *user,
                       double now);

/* For an attempt that was taken, but whose password was not found wrong. */
void attempts_give_back(struct attempts *attempts, const struct sockaddr *client, const char *user);
#endif
