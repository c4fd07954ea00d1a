#include "filter/core/health.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/log.h"

static const char *const activity_names[ACTIVITY_COUNT] = { "ledger",   "follow", "history", "trim",
                                                            "snapshot", "scrub",  "rebuild" };

struct health {
    pthread_mutex_t lock;
    struct error errors[ACTIVITY_COUNT]; /* kind 0 while it works */
    int64_t count;
};

struct health *health_new(void)
{
    struct health *health = malloc(sizeof *health);
    if (health != NULL)
        *health = (struct health){ .lock = PTHREAD_MUTEX_INITIALIZER };
    return health;
}

bool health_note(struct health *health, enum activity activity, bool ok, const struct error *err)
{
    pthread_mutex_lock(&health->lock);
    bool was_ok = health->errors[activity].kind == 0;
    if (!ok) {
        health->errors[activity] = *err;
        health->count++;
    } else if (!was_ok) {
        /* Any recovery clears the ledger too, since its next write may be days away. */
        health->errors[activity].kind = health->errors[ACTIVITY_LEDGER].kind = 0;
    }
    pthread_mutex_unlock(&health->lock);

    if (was_ok && !ok)
        log_event(LOG_LEVEL_ERROR, "store_failing", "activity=%s error=%s",
                  activity_names[activity], err->text);
    if (!was_ok && ok)
        log_event(LOG_LEVEL_INFO, "store_recovered", "activity=%s", activity_names[activity]);
    return ok;
}

int64_t health_failures(struct health *health, struct error *current)
{
    *current = (struct error){ 0 };
    pthread_mutex_lock(&health->lock);
    int64_t count = health->count;
    for (size_t i = 0; i < ACTIVITY_COUNT && current->kind == 0; i++)
        if (health->errors[i].kind != 0)
            *current = health->errors[i];
    pthread_mutex_unlock(&health->lock);
    return count;
}
