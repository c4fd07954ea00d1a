/* Keeps the users' contacts in the ledger. */
#ifndef FILTER_CONTACTS_H
#define FILTER_CONTACTS_H
#include "filter/filter.h"

/* Appends what has been added since the last time. A failure leaves it for the next. */
void contacts_save(struct filter *filter);

/* Drops what has expired, and replaces each user's entries with one. */
bool contacts_compact(struct filter *filter, struct error *err);

/* The same, but first drops the contacts of the undone imports among these entries. Only the undo
 * hides them, so call it before that is deleted. */
bool contacts_drop_undone(struct filter *filter, const int64_t *entries, size_t count,
                          struct error *err);

/* Whether some user has a contact from this batch alone. */
bool contacts_came_with(struct filter *filter, int64_t batch);
#endif
