/* The thread that rebuilds the model when the ledger has a newer rebuild entry than the one that
 * the serving model starts from. It also keeps revisions, the changes to the past, in single file.
 */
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

/* The newest rebuild entry, and the one that the serving model starts from. Noting 0 as built has
 * the same entry built again. */
void rebuilder_note_wanted(struct rebuilder *rebuilder, int64_t entry);
void rebuilder_note_built(struct rebuilder *rebuilder, int64_t entry);
bool rebuilder_is_pending(struct rebuilder *rebuilder);

/* Returns when the rebuilds that are wanted so far serve. Not with the writer's turn. */
bool rebuilder_wait(struct rebuilder *rebuilder, struct error *err);

/* A revision lasts from reading the past to appending the change that depends on it. Beginning
 * waits for earlier ones and their rebuilds. End it even after a failure. */
bool revision_begin(struct rebuilder *rebuilder, struct error *err);
void revision_end(struct rebuilder *rebuilder);
#endif
