/* What is deleted, or no longer learned: weak labels that are old or too many, aged and withdrawn
 * feedback, expired tokens. */
#ifndef FILTER_EXPIRY_H
#define FILTER_EXPIRY_H
#include "filter/filter.h"

/* The daily job. It rebuilds the model only if something that it has learned goes. */
bool expiry_run(struct filter *filter, struct error *err);

/* Drops the oldest weak labels if `count` more would pass the cap. Inside a revision. */
bool expiry_make_room(struct filter *filter, size_t count, size_t cap, struct error *err);
#endif
