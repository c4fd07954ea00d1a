/* What is deleted, or no longer learned: weak labels that are old or too many, aged and withdrawn
 * feedback, expired tokens, old copies. */
#ifndef FILTER_EXPIRY_H
#define FILTER_EXPIRY_H
#include "filter/filter.h"

/* The daily job. It rebuilds the model only if something that it has learned goes. */
bool expiry_run(struct filter *filter, struct error *err);

/* The hourly job of each node: the copies in its state folder, and scans dated in the future. */
bool expiry_run_local(struct filter *filter, struct error *err);

/* Drops the oldest weak labels if `count` more would pass the cap. Inside a revision. */
bool expiry_make_room(struct filter *filter, size_t count, size_t cap, struct error *err);
#endif
