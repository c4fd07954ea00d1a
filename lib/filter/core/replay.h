/* From the ledger to the learned state. replay_plan.h says which entries count. */
#ifndef FILTER_CORE_REPLAY_H
#define FILTER_CORE_REPLAY_H
#include "filter/core/replay_plan.h"
#include "filter/core/state.h"

/* Applies the next entry, of any kind. All feedback is learned here, live or replayed.
 *
 * It goes to `learned`, which no other thread may see, or if that is NULL to the one that `serving`
 * holds. `message` is the entry's sample if the caller has tokenized it already, and else NULL.
 *
 * A damaged sample is passed over, as by every replay. After a failure of disk or memory the entry
 * counts as applied, but the state is no longer exact. */
bool replay_entry(struct worker_context *worker, struct learned *learned, struct state *serving,
                  const struct entry *entry, struct tokenized *message, struct error *err);

/* Applies the entries that it has not seen, and counts them. Those that arrive meanwhile are left,
 * so that it ends even if they come faster than it learns. */
bool replay_catch_up(struct worker_context *worker, struct learned *learned, size_t *applied,
                     struct error *err);

/* Hears of a current label, before it is learned. */
typedef void replay_watch_fn(void *context, const struct learned *learned,
                             const struct entry *entry, const struct features *features);

/* Start from { 0 }, and fill in the plan as replay_plan.h says. A plan whose rebuild entry is
 * INT64_MAX is for one that could come next. */
struct replay {
    struct learner_settings settings;
    struct replay_plan plan;
    replay_watch_fn *watch; /* may be NULL */
    void *context;
    const atomic_bool *cancel;
};

/* Fills in the settings and the plan from the newest revision. */
bool replay_find_newest(struct store *store, struct replay *replay, struct error *err);

/* These two need the plan to be open. *learned is a snapshot that fits it, or NULL for a new state,
 * which the caller frees even after a failure. */
bool replay_start(struct worker_context *worker, const struct replay *replay,
                  struct learned **learned, struct error *err);

/* Goes on to that position. */
bool replay_until(struct worker_context *worker, struct replay *replay, struct learned *learned,
                  int64_t position, struct error *err);

/* Moves on to that position, if it is further, and learns nothing on the way. Only erasures and
 * undos are heeded. The state can serve, but is no longer exact. */
bool replay_skip(struct worker_context *worker, struct learned *learned, int64_t position,
                 struct error *err);
#endif
