/* How much one user may add to the ledger. It goes by what the ledger holds and not by the model,
 * which forgets what was undone. The site and domains have no such limits. These are for a caller
 * inside the writer's transaction, and give ERROR_TOO_LARGE past a limit. */
#ifndef FILTER_QUOTA_H
#define FILTER_QUOTA_H
#include "filter/filter.h"

enum addition {
    ADD_REPORT,
    ADD_SETTING, /* or a list entry */
    ADD_SESSION,
};

bool quota_allows(struct filter *filter, const char *user, enum addition addition,
                  struct error *err);
#endif
