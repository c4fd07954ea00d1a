/* Asks the history where a sender's mail has come from. A forger may have written too, so only two
 * kinds of scan count: the oldest, and those that were called ham. None counts if it failed DMARC
 * or was reported as spam. The history may be unreadable; nothing is then found. */
#ifndef FILTER_ORIGINS_H
#define FILTER_ORIGINS_H
#include "accounts/lists.h"
#include "filter/filter.h"

/* The origin of the oldest such mail that this user had from an address; or "".
 * Scans of the message `apart_from`, which may be NULL, are passed over. */
void origins_find_first(struct filter *filter, const char *user, const char *address,
                        const struct digest *apart_from, char origin[DOMAIN_SIZE]);

/* The origins for a new allow entry, as struct list_entry holds them. A sender who has sent
 * verified mail gets none, since a better proof can be asked of them. */
void origins_find_all(struct filter *filter, const struct list_entry *entry,
                      char origins[LIST_ORIGINS_SIZE]);
#endif
