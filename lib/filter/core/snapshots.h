/* Saving and loading the learned state, and which snapshots are kept.
 *
 * The newest spares a start the replay. An older one, at least one spacing behind it, spares an
 * undo of anything since then. A third lies between them, to take the older one's place. All calls
 * need the replay lock (rebuilder.h), and take the writer's turn themselves. */
#ifndef FILTER_CORE_SNAPSHOTS_H
#define FILTER_CORE_SNAPSHOTS_H
#include "filter/core/writer.h"

/* In steps, for a state that took so many. */
int64_t snapshots_spacing(int64_t steps);

/* NULL if it cannot be used, which is logged. */
struct learned *snapshots_load(const struct store *store, const struct snapshot *snapshot);

/* Deletes all but these. */
bool snapshots_keep(struct writer *writer, const struct snapshots *kept, struct error *err);

/* Saves a state that no other thread sees, and deletes what *kept then no longer holds. */
bool snapshots_save(struct writer *writer, const struct learned *learned, struct snapshots *kept,
                    struct error *err);

/* Saves the state that serves, if it has changed. Feedback waits while it is written out, but not
 * for the disk. A failure is noted in `health`. */
void snapshots_save_serving(struct writer *writer, struct health *health);
#endif
