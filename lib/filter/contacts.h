/* Keeps the users' contacts in the ledger. */
#ifndef FILTER_CONTACTS_H
#define FILTER_CONTACTS_H
#include "filter/filter.h"

/* Appends what has been added since the last time. A failure leaves it for the next. */
void contacts_save(struct filter *filter);

/* Drops what has expired, and replaces each user's entries with one. */
bool contacts_compact(struct filter *filter, struct error *err);

/* Whether some user has a contact from this batch alone. */
bool contacts_came_with(struct filter *filter, int64_t batch);
#endif
