/* Keeps the users' contacts in the ledger. */
#ifndef FILTER_CONTACTS_H
#define FILTER_CONTACTS_H
#include "filter/core/replay_plan.h"
#include "filter/filter.h"

/* Appends what has been added since the last time. A failure leaves it for the next. */
void contacts_save(struct filter *filter);

/* Drops what has expired, and replaces each user's entries with one. `doomed` are entries that are
 * about to be deleted. The contacts of undone imports among them go too, since only the undo hides
 * them. */
bool contacts_compact(struct filter *filter, const entry_numbers *doomed, struct error *err);
#endif
