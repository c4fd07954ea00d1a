/* Reads the ledger and tokenizes its samples on a second thread, ahead of the one that learns them.
 * Entries still arrive one by one and in order, so the result is the same as without it. */
#ifndef FILTER_CORE_READ_AHEAD_H
#define FILTER_CORE_READ_AHEAD_H
#include "filter/core/worker.h"

struct read_ahead {
    struct ledger_query query;
    /* On the second thread. Other entries are left out. */
    bool (*wants)(void *context, const struct entry *entry);
    /* On the caller's. `message` is NULL unless the entry has a sample that can be read. */
    bool (*take)(void *context, const struct entry *entry, struct tokenized *message,
                 struct error *err);
    void *context;
};

/* Ends at the first failure of either thread. */
bool read_ahead_run(struct worker_pool *workers, const struct read_ahead *job, struct error *err);
#endif
