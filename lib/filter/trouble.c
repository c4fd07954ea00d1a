#include "filter/trouble.h"

#include <stdio.h>

#include "base/log.h"

static const char *const activity_names[ACTIVITY_COUNT] = { "ledger", "follow",   "history",
                                                            "trim",   "snapshot", "rebuild" };

bool trouble_note(struct trouble *trouble, enum activity activity, bool ok, const struct error *err)
{
    pthread_mutex_lock(&trouble->lock);
    bool was_ok = trouble->errors[activity].kind == 0;
    if (!ok) {
        trouble->errors[activity] = *err;
        trouble->count++;
    } else if (!was_ok) {
        /* Only the next report can prove the ledger well, and that may be days away. */
        trouble->errors[activity].kind = trouble->errors[ACTIVITY_LEDGER].kind = 0;
    }
    pthread_mutex_unlock(&trouble->lock);

    if (was_ok && !ok)
        log_event(LOG_LEVEL_ERROR, "store_failing", "activity=%s error=%s",
                  activity_names[activity], err->text);
    if (!was_ok && ok)
        log_event(LOG_LEVEL_INFO, "store_recovered", "activity=%s", activity_names[activity]);
    return ok;
}

void trouble_report(struct trouble *trouble, struct filter_status *status)
{
    pthread_mutex_lock(&trouble->lock);
    status->store_errors = trouble->count;
    for (size_t i = 0; i < ACTIVITY_COUNT && status->store_error[0] == '\0'; i++)
        if (trouble->errors[i].kind != 0)
            snprintf(status->store_error, sizeof status->store_error, "%s",
                     trouble->errors[i].text);
    pthread_mutex_unlock(&trouble->lock);
}
