/* Makes the learned state that serves, from a snapshot and the ledger. During a rebuild the old one
 * goes on serving and learning, until the new one has caught up and takes its place. */
#ifndef FILTER_CORE_REBUILD_H
#define FILTER_CORE_REBUILD_H
#include "filter/core/writer.h"

/* At the start. Unless it is `patient`, it does only what is quick: the newest snapshot serves even
 * if it is out of date, or without one a stand-in, and the rest is left to the rebuilder. */
bool rebuild_first(struct core *core, struct writer *writer, bool patient, struct error *err);

/* For the ledger's newest revision, from the newest snapshot that fits it. */
bool rebuild(struct core *core, struct writer *writer, struct error *err);

/* The learned state that a revision would give, which nothing else sees. It needs the replay lock.
 */
struct learned *rebuild_trial(struct core *core, struct replay *replay, struct error *err);
#endif
