/* Compares the erasures of two ledgers, so that an older one does not bring erased users back.
 *
 * An erasure is known by its time and the hash of the name, which stay the same when it is
 * renumbered or repeated. The other ledger may be of an older format. */
#ifndef STORE_ERASURES_H
#define STORE_ERASURES_H
#include "store/store.h"

/* Whether `copy` has carried out every erasure of `store`. If it is damaged, those count that
 * can still be read. */
bool erasures_are_all_in(struct store *store, struct store *copy, bool *all, struct error *err);

/* Notes in `restored` that the erasures which only `replaced` has are due, and counts their users.
 * A restore cannot append to the ledger itself, which may be a copy of a shared one. Clears *known
 * if `replaced` cannot be read to its end. */
bool erasures_carry_over(struct store *restored, struct store *replaced, size_t *users, bool *known,
                         struct error *err);

bool erasures_any_due(struct store *store, bool *any, struct error *err);

/* In a ledger transaction: appends the due erasures that the ledger still lacks, and counts them.
 */
bool erasures_repeat(struct store *store, size_t *count, struct error *err);
#endif
