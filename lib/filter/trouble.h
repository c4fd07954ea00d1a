/* Remembers what is failing, so that each fault and each recovery is logged once. */
#ifndef FILTER_TROUBLE_H
#define FILTER_TROUBLE_H
#include <pthread.h>

#include "filter/query.h"

enum activity {
    ACTIVITY_LEDGER,
    ACTIVITY_FOLLOW,
    ACTIVITY_HISTORY,
    ACTIVITY_TRIM,
    ACTIVITY_SNAPSHOT,
    ACTIVITY_REBUILD,
    ACTIVITY_COUNT
};

struct trouble {
    pthread_mutex_t lock;
    struct error errors[ACTIVITY_COUNT]; /* kind 0 while it works */
    int64_t count;
};

/* Notes how an activity went, and returns `ok`. */
bool trouble_note(struct trouble *trouble, enum activity activity, bool ok,
                  const struct error *err);

/* Fills store_errors and store_error. */
void trouble_report(struct trouble *trouble, struct filter_status *status);
#endif
