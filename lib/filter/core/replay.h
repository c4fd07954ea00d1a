/* From the ledger to the learned state.
 *
 * Before a rebuild entry, only the labels that were current at that point are learned: what was
 * undone, forgotten, relabelled or aged out leaves no trace. After it, entries are applied one by
 * one, just as they were when they arrived. */
#ifndef FILTER_CORE_REPLAY_H
#define FILTER_CORE_REPLAY_H
#include "base/array.h"
#include "filter/core/state.h"
#include "filter/core/worker.h"

/* Numbers of ledger entries. */
typedef ARRAY_OF(int64_t) entry_numbers;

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

/* A rebuild entry: a real one, or with `at` INT64_MAX, one that could come next. */
struct replay {
    struct learner_settings settings;
    int64_t at;                /* its number */
    const entry_numbers *undo; /* entries to undo besides, or NULL */
    replay_watch_fn *watch;    /* may be NULL */
    void *context;
    const atomic_bool *cancel;
};

/* Fills in `settings` and `at` from the newest rebuild entry. */
bool replay_find_newest(struct store *store, struct replay *replay, struct error *err);

/* The learned state as of that entry. */
struct learned *replay_rebuild(struct worker_context *worker, const struct replay *replay,
                               struct error *err);

/* The data of an ENTRY_UNDO for these entries, whose numbers rise. NULL without memory. */
json_t *replay_undo_data(const entry_numbers *entries);
#endif
