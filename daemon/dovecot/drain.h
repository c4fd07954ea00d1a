/* Moves reports from the spool's folder into the filter. */
#ifndef DAEMON_DOVECOT_DRAIN_H
#define DAEMON_DOVECOT_DRAIN_H
#include "filter/filter.h"

struct drain_result {
    size_t refused; /* removed unlearned, and logged */
    bool more;      /* others wait behind these */
};

/* Learns the oldest reports, a bounded number, and removes them once they are in the ledger. A
 * failure leaves them for the next try. It also removes old drafts and stray files. */
bool spool_drain(int folder, struct filter *filter, struct drain_result *result, struct error *err);
#endif
