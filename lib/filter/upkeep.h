/* The filter's background work, on two threads. The keeper does what is frequent and short:
 * writing and trimming history, following other nodes, snapshots. The other runs periodic jobs,
 * which may wait for a rebuild. */
#ifndef FILTER_UPKEEP_H
#define FILTER_UPKEEP_H
#include <pthread.h>

#include "base/error.h"

struct filter;

struct upkeep {
    pthread_mutex_t lock;
    pthread_cond_t stop;
    pthread_t threads[2];
    size_t running;
};

bool upkeep_start(struct filter *filter, struct error *err);

/* Call it after setting filter->stopping. */
void upkeep_stop(struct upkeep *upkeep);
#endif
