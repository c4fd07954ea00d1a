/* Clears what deleted rows have left in an SQLite file.
 *
 * SQLite's secure_delete zeroes a row where it lies. But a row that moved between pages earlier has
 * left a copy in the unused space of the old one. VACUUM would clear that, and hold up every write
 * while it rewrites the file. This zeroes the unused space in place, a few pages at a time. */
#ifndef STORE_SCRUB_H
#define STORE_SCRUB_H
#include "store/store.h"

enum scrub_state {
    SCRUB_DONE,
    SCRUB_UNDER_WAY,
    SCRUB_HELD_UP /* by a long read, such as a backup */
};

/* Does a short part of the work that leaves no trace of erased users in the file, its write-ahead
 * log or its copies. There is none unless someone was erased since it was last done. Writer only.
 */
bool store_scrub(struct store *store, enum scrub_state *state, struct error *err);
#endif
