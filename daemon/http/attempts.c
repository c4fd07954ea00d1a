#include "daemon/http/attempts.h"

#include <string.h>
#include <xxhash.h>

static struct rate_limit *limit_of_user(struct attempts *attempts, const char *user)
{
    return &attempts->users.slots[XXH3_64bits(user, strlen(user)) % THROTTLE_SLOTS];
}

unsigned attempts_take(struct attempts *attempts, const struct sockaddr *client, const char *user,
                       double now)
{
    unsigned wait = 0;
    struct rate_limit *of_client = throttle_limit(&attempts->clients, client);
    pthread_mutex_lock(&attempts->lock);
    if (!rate_limit_take(of_client, ATTEMPTS_CLIENT_BURST, ATTEMPTS_CLIENT_INTERVAL, now)) {
        wait = ATTEMPTS_CLIENT_INTERVAL;
    } else if (!rate_limit_take(limit_of_user(attempts, user), ATTEMPTS_USER_BURST,
                                ATTEMPTS_USER_INTERVAL, now)) {
        of_client->full_at -= ATTEMPTS_CLIENT_INTERVAL;
        wait = ATTEMPTS_USER_INTERVAL;
    }
    pthread_mutex_unlock(&attempts->lock);
    return wait;
}

void attempts_give_back(struct attempts *attempts, const struct sockaddr *client, const char *user)
{
    pthread_mutex_lock(&attempts->lock);
    throttle_limit(&attempts->clients, client)->full_at -= ATTEMPTS_CLIENT_INTERVAL;
    limit_of_user(attempts, user)->full_at -= ATTEMPTS_USER_INTERVAL;
    pthread_mutex_unlock(&attempts->lock);
}
