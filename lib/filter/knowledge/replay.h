/* Knowledge from the ledger.
 *
 * Before a rebuild entry, only the labels that stood at that point are learned: what was undone,
 * forgotten, relabelled or aged out leaves no trace. After it, entries are applied one by one,
 * just as they were when they arrived. */
#ifndef FILTER_KNOWLEDGE_REPLAY_H
#define FILTER_KNOWLEDGE_REPLAY_H
#include <stdatomic.h>

#include "filter/knowledge/knowledge.h"

/* Hears of a label that stands, before it is learned. */
typedef void replay_watch_fn(void *context, const struct knowledge *knowledge,
                             const struct entry *entry, const struct features *features);

/* A rebuild entry, real or imagined. */
struct replay {
    struct recipe recipe;
    int64_t at;          /* its number */
    const int64_t *undo; /* entries to undo besides, or NULL */
    size_t undo_count;
    replay_watch_fn *watch; /* may be NULL */
    void *context;
    const atomic_bool *cancel;
};

/* The knowledge as of that entry. */
struct knowledge *replay_rebuild(struct tutor *tutor, const struct replay *replay,
                                 struct error *err);

/* Applies the next entry, of any kind. Trouble is noted in the tutor. model_thin() must follow. */
void replay_entry(struct knowledge *knowledge, struct tutor *tutor, const struct entry *entry);

/* Applies the entries that the knowledge has not seen, and counts them. Those that arrive
 * meanwhile are left, so that it ends even if they come faster than it learns. */
bool replay_catch_up(struct knowledge *knowledge, struct tutor *tutor, size_t *applied,
                     struct error *err);

/* The data of an undo entry for these entry numbers, which rise. NULL without memory. */
json_t *replay_undo_data(const int64_t *seqs, size_t count);
#endif
