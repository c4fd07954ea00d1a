/* The newest messages that people have labelled: what `top` ranks and explanations compare with. */
#ifndef REPORT_LABELLED_H
#define REPORT_LABELLED_H
#include "filter/query.h"

#define LABELLED_PER_CLASS 5000
#define LABELLED_MAX_SEARCHED 200000 /* ledger entries that are looked at to find them */

/* Both last for the call. Return false only without memory. */
typedef bool labelled_fn(void *context, const struct entry *entry, const struct sample *sample);

/* Each message once, by its newest current label, newest first; silence does not count. `user` is
 * NULL for everyone. */
bool labelled_each(struct filter *filter, const char *user, labelled_fn *each, void *context,
                   struct error *err);

/* One of them again, unless it has been erased meanwhile. */
bool labelled_read(struct filter *filter, int64_t entry, labelled_fn *each, void *context,
                   struct error *err);
#endif
