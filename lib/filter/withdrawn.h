/* Finds the feedback that was forgotten, undone or aged out so long ago that it can go for good. */
#ifndef FILTER_WITHDRAWN_H
#define FILTER_WITHDRAWN_H
#include "filter/core/replay_plan.h"
#include "filter/filter.h"

/* Adds the entries that were withdrawn before that time, the forgets and undos that did it, and the
 * imports of which nothing is then left. A rebuild learns the same without them. Inside a
 * revision. */
bool withdrawn_select(struct filter *filter, int64_t before, entry_numbers *selected,
                      struct error *err);
#endif
