/* The filter's background work, on two threads. One does what is frequent and short: writing and
 * trimming history, following other nodes, snapshots. The other runs the periodic jobs, which may
 * wait for a rebuild. */
#ifndef FILTER_MAINTENANCE_H
#define FILTER_MAINTENANCE_H
#include "filter/filter.h"

struct maintenance *maintenance_start(struct filter *filter, struct error *err);

/* Ends the threads and frees it. NULL is allowed. */
void maintenance_stop(struct maintenance *maintenance);
#endif
