/* Finds a young site's first ham: reads its newest spam and unreported mail for
 * policy/unreported.h. */
#ifndef FILTER_UNREPORTED_H
#define FILTER_UNREPORTED_H
#include "filter/weak_labels.h"

/* Offers up to `most` hams from among the scans with since <= time < until. Earlier ones only help
 * to find it. */
bool unreported_offer_ham(struct weak_labels *weak, int64_t since, int64_t until, size_t most,
                          struct error *err);
#endif
