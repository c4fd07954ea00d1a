/* What the ledger lets go of: silence that is old or too much, aged feedback, expired tokens. */
#ifndef FILTER_EXPIRY_H
#define FILTER_EXPIRY_H
#include "filter/filter.h"

/* The daily round. It rebuilds the model only if something that the model rests on goes. */
bool expiry_run(struct filter *filter, struct error *err);

/* Drops the oldest entries from silence if `count` more would pass the cap. Inside a revision. */
bool expiry_make_room(struct filter *filter, size_t count, struct error *err);
#endif
