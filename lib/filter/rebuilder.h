/* Replays the ledger on a thread of its own when a rebuild entry arrives. The old knowledge goes
 * on serving and learning until the new has caught up and takes its place. */
#ifndef FILTER_REBUILDER_H
#define FILTER_REBUILDER_H
#include <pthread.h>

#include "filter/knowledge/knowledge.h"

struct filter;

struct rebuilder {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool running;
    int64_t wanted; /* the newest rebuild entry */
    int64_t built;  /* the one that the serving knowledge rests on; 0 if that is spoiled */
    int64_t failures;
    struct error error; /* of the last failure */
};

/* Gives the filter its first knowledge, from the snapshot if that is good, and starts the thread.
 */
bool rebuilder_start(struct filter *filter, struct error *err);

/* Call these after setting filter->stopping. */
void rebuilder_wake(struct rebuilder *rebuilder);
void rebuilder_stop(struct rebuilder *rebuilder);

void rebuilder_want(struct rebuilder *rebuilder, int64_t entry);

/* The serving knowledge is no longer exact: build it again. */
void rebuilder_redo(struct rebuilder *rebuilder);

bool rebuilder_pending(struct rebuilder *rebuilder);

/* Returns when the rebuilds wanted so far serve. Not with the writer's turn. */
bool rebuilder_wait(struct filter *filter, struct error *err);

/* Appends a rebuild entry to the open transaction. A NULL recipe keeps the one in force. */
bool rebuild_append(struct filter *filter, const struct recipe *recipe, struct error *err);
#endif
