/* Which entries a replay learns. That is worked out without their samples, so it is quick.
 *
 * Undone entries count as never made. Of the others before the rebuild entry, only the labels that
 * are current at that point are learned, so what was forgotten, relabelled or aged out leaves no
 * trace. Those after it are all applied, just as they were when they arrived. */
#ifndef FILTER_CORE_REPLAY_PLAN_H
#define FILTER_CORE_REPLAY_PLAN_H
#include "base/array.h"
#include "filter/core/worker.h"
#include "store/snapshot.h"

/* Numbers of ledger entries. */
typedef ARRAY_OF(int64_t) entry_numbers;

/* The data of an ENTRY_UNDO for these entries, whose numbers rise. NULL without memory. */
json_t *replay_plan_undo_data(const entry_numbers *entries);

/* Makes *undone a map of struct entry_number: what the undos up to entry `last` have taken out.
 * Free it even after a failure. */
bool replay_plan_read_undone(struct store *store, int64_t last, struct map *undone,
                             struct error *err);

/* Maps of struct entry_number that divide the undos at a time. */
struct undo_ages {
    struct map undone;  /* as above */
    struct map recent;  /* what undos since then have taken out or put back, even indirectly */
    struct map settled; /* the other undos, and what those of them in force have taken out */
};

/* Free it even after a failure. */
bool replay_plan_read_undo_ages(struct store *store, int64_t time, struct undo_ages *ages,
                                struct error *err);
void undo_ages_free(struct undo_ages *ages);

/* The caller fills in the first four. */
struct replay_plan {
    int64_t rebuilt_at, revised_at; /* the rebuild entry, and the last undo that counts */
    int64_t cutoff;                 /* of the learner settings */
    const entry_numbers *undo;      /* entries to undo besides, or NULL */
    struct map undone;
    /* Private. */
    struct map last_labels;
    bool has_labels;
};

/* Free it even after a failure. */
bool replay_plan_open(struct replay_plan *plan, struct store *store, struct error *err);
void replay_plan_free(struct replay_plan *plan);

/* Sets *fits if this plan learns the same as the snapshot has, up to its position. Going on from
 * there then gives, bit for bit, what starting afresh would. */
bool replay_plan_fits(struct replay_plan *plan, struct worker_context *worker,
                      const struct snapshot *snapshot, bool *fits, struct error *err);

/* Must come before the next two, which are for feedback before the rebuild entry. */
bool replay_plan_read_labels(struct replay_plan *plan, struct store *store, struct error *err);

enum label_fate {
    FATE_GONE,
    FATE_AGED, /* current, but too old to be learned */
    FATE_LEARNED
};

enum label_fate replay_plan_fate(const struct replay_plan *plan, const struct entry *entry);

/* An entry of format 1 has another key than later ones about its message, which replace it. */
bool replay_plan_is_replaced(const struct replay_plan *plan, const struct entry *entry,
                             const struct sample *sample);
#endif
