/* Remembers which writes are failing, so that each fault and each recovery is logged once. */
#ifndef FILTER_CORE_HEALTH_H
#define FILTER_CORE_HEALTH_H
#include <stdint.h>

#include "base/error.h"

enum activity {
    ACTIVITY_LEDGER,
    ACTIVITY_FOLLOW,
    ACTIVITY_HISTORY,
    ACTIVITY_TRIM,
    ACTIVITY_SNAPSHOT,
    ACTIVITY_SCRUB,
    ACTIVITY_REBUILD,
    ACTIVITY_COUNT
};

struct health;

/* NULL without memory. free() frees it. */
struct health *health_new(void);

/* Notes how an activity went, and returns `ok`. */
bool health_note(struct health *health, enum activity activity, bool ok, const struct error *err);

/* The number of failures so far. *current gets one that persists, or else an empty text. */
int64_t health_failures(struct health *health, struct error *current);
#endif
