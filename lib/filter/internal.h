/* The state that the files of this folder share. Callers use filter.h and its three siblings.
 *
 * Locks are taken in this order: revising, the writer's turn, rules, model. Only the holder of the
 * writer's turn changes the directory or the knowledge, so it may read them without their locks. */
#ifndef FILTER_INTERNAL_H
#define FILTER_INTERNAL_H
#include <pthread.h>
#include <stdatomic.h>

#include "filter/judge.h"
#include "filter/keys.h"
#include "filter/names.h"
#include "filter/rebuilder.h"
#include "filter/recent.h"
#include "filter/trouble.h"
#include "filter/upkeep.h"
#include "filter/writer.h"

struct filter {
    /* Fixed once it is open. */
    struct keys keys;
    struct digest admin_token;
    struct filter_simulation simulation; /* without a clock in real use */

    pthread_rwlock_t rules;
    struct config config;
    struct names *names;
    struct directory *directory;

    pthread_rwlock_t model;
    struct knowledge *knowledge;

    /* Held from reading the past to appending the change that rests on it. */
    pthread_mutex_t revising;
    int64_t silence_until; /* scans before this time have had their chance to teach */

    pthread_mutex_t spare_lock;
    struct workspace *spare;
    size_t spare_count;

    struct writer writer;
    struct recent recent;
    struct rebuilder rebuilder;
    struct upkeep upkeep;
    struct trouble trouble;

    atomic_bool stopping;
    _Atomic int64_t scanned, outcomes[OUTCOME_COUNT];
};

/* Holds rules and model for reading. Not to be nested. */
struct court court_open(struct filter *filter);
void court_close(struct filter *filter);

/* As filter_borrow(), but its store may be NULL until workspace_connect(). */
struct workspace *workspace_take(struct filter *filter, struct error *err);
bool workspace_connect(struct filter *filter, struct workspace *workspace, struct error *err);
void workspaces_free(struct filter *filter);

/* A tutor on a reading connection of its own. Close it even after a failure. */
bool filter_tutor_open(struct filter *filter, struct tutor *tutor, struct error *err);
void filter_tutor_close(struct tutor *tutor);
#endif
