/* What each user has added to the ledger by their own doing: their reports, undos, settings, lists
 * and tokens, but not imports, silence or contacts. Only a node's own file keeps this count, so on
 * any other database these calls do nothing. */
#ifndef STORE_SQL_USAGE_H
#define STORE_SQL_USAGE_H
#include "store/sql/db.h"

/* Counts an entry that has just been added. */
bool usage_add(struct db *db, const struct entry *entry, struct error *err);

/* Takes the bytes of a stored entry out (sign -1) before it changes, and puts them back (1) after.
 */
bool usage_count_bytes(struct db *db, int64_t seq, int sign, struct error *err);

/* Forgets the users who have nothing left. */
bool usage_drop_empty(struct db *db, struct error *err);
#endif
