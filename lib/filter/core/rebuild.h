/* Makes the learned state that serves: from the snapshot, or from the ledger. During a rebuild the
 * old one goes on serving and learning, until the new one has caught up and takes its place. */
#ifndef FILTER_CORE_REBUILD_H
#define FILTER_CORE_REBUILD_H
#include "filter/core/writer.h"

/* At the start. It uses the snapshot, unless that is missing, damaged or out of date. */
bool rebuild_first(struct core *core, struct writer *writer, struct error *err);

/* From the ledger's newest rebuild entry. */
bool rebuild(struct core *core, struct writer *writer, struct error *err);
#endif
