/* Clears what deleted rows have left in an SQLite file. Private to this folder.
 *
 * SQLite's secure_delete zeroes a row where it lies. But a row that moved between pages earlier has
 * left a copy in the unused space of the old one. VACUUM would clear that, and hold up every write
 * while it rewrites the file. This zeroes the unused space in place, a few pages at a time. */
#ifndef STORE_SCRUB_H
#define STORE_SCRUB_H
#include "store/sql/db.h"

/* Empties the write-ahead log, and clears some pages from *page on; the first is 1. Sets *page to
 * the next one, or to 0 after the last. It stays as it is while a reader holds the log. */
bool scrub_pages(struct db *db, int64_t *page, struct error *err);
#endif
