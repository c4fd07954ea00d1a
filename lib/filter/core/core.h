/* The parts that the writer works with. Each is opaque, and owns its lock. */
#ifndef FILTER_CORE_CORE_H
#define FILTER_CORE_CORE_H
#include "filter/core/health.h"
#include "filter/core/history_queue.h"
#include "filter/core/keys.h"
#include "filter/core/rebuilder.h"
#include "filter/core/replay.h"

/* Only `stopping` changes once the filter is open. */
struct core {
    struct state *state;
    struct worker_pool *workers;
    struct history_queue *history;
    struct health *health;
    struct rebuilder *rebuilder;
    struct keys keys;
    int64_t (*clock)(void *context); /* seconds since 1970 */
    void *clock_context;
    atomic_bool stopping;
};
#endif
