/* The thread that rebuilds the model when the ledger has a newer revision, which is an undo or a
 * rebuild entry, than the serving model has taken in. One run takes in all that are waiting. */
#ifndef FILTER_CORE_REBUILDER_H
#define FILTER_CORE_REBUILDER_H
#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

struct rebuilder;

/* NULL without memory. Call rebuilder_wake() after setting *stopping. */
struct rebuilder *rebuilder_new(const atomic_bool *stopping);
void rebuilder_wake(struct rebuilder *rebuilder);

/* Does one rebuild, and calls rebuilder_note_built() if it succeeds. Failures are tried again. */
typedef bool rebuild_fn(void *context, struct error *err);
bool rebuilder_start(struct rebuilder *rebuilder, rebuild_fn *rebuild, void *context,
                     struct error *err);

/* Waits for the thread to end, once *stopping is set. After that, free() frees it. */
void rebuilder_join(struct rebuilder *rebuilder);

/* The newest revision, and the newest that the serving model has taken in. Noting 0 as built has
 * the same one built again. */
void rebuilder_note_wanted(struct rebuilder *rebuilder, int64_t entry);
void rebuilder_note_built(struct rebuilder *rebuilder, int64_t entry);
bool rebuilder_is_pending(struct rebuilder *rebuilder);

/* Returns when the rebuilds that are wanted so far serve. Not with the writer's turn. */
bool rebuilder_wait(struct rebuilder *rebuilder, struct error *err);

/* Held from reading the past to appending the change that depends on it. */
void revision_lock(struct rebuilder *rebuilder);
void revision_end(struct rebuilder *rebuilder);

/* The same, for one that reads the past from the learned state: it first waits for the rebuilds of
 * earlier ones. End it even after a failure. */
bool revision_begin(struct rebuilder *rebuilder, struct error *err);

/* Held to make a second learned state or to use the snapshots, so that memory never holds a third,
 * and no snapshot is deleted while it is read. */
void replay_lock(struct rebuilder *rebuilder);
bool replay_try_lock(struct rebuilder *rebuilder);
void replay_unlock(struct rebuilder *rebuilder);
#endif
