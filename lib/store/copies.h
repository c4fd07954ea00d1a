/* The copies of the database in the state folder: those that an upgrade or a restore has kept, and
 * those that a crash cut short. They hold mail text, so they do not stay for good. */
#ifndef STORE_COPIES_H
#define STORE_COPIES_H
#include "store/store.h"

/* Deletes those that were made before this time. It does not use the connection. */
bool copies_expire(const struct store *store, int64_t before, struct error *err);

/* Deletes those that may hold a user whom the ledger has erased. */
bool copies_drop_unerased(struct store *store, struct error *err);
#endif
