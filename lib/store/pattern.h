/* Finding a piece of text in any letter case. LIKE and lower() know only ASCII, in SQLite and under
 * PostgreSQL's "C" collation, so a pattern spells out the cases of each letter. */
#ifndef STORE_PATTERN_H
#define STORE_PATTERN_H
#include "store/sql/db.h"

/* The operator that holds a column against a pattern. */
const char *pattern_operator(const struct db *db);

/* Appends a pattern that finds `part` anywhere. */
void pattern_add(struct buf *pattern, const struct db *db, struct span part);
#endif
