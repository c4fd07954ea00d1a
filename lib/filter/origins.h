/* Asks the history where a sender's mail has come from. A forger may have written too, so only the
 * oldest scan that fits counts, and those that were called or labelled ham. None fits if it failed
 * DMARC or was reported as spam, nor if it was called spam, unless it was rescued or came from the
 * sender's own domain. The history may be unreadable; nothing is then found. */
#ifndef FILTER_ORIGINS_H
#define FILTER_ORIGINS_H
#include "accounts/lists.h"
#include "filter/filter.h"

/* The origin of the oldest such mail that this user had from an address; or "".
 * Scans of the message `apart_from`, which may be NULL, are passed over. */
void origins_find_first(struct filter *filter, const char *user, const char *address,
                        const struct digest *apart_from, char origin[DOMAIN_SIZE]);

/* The origins for a new allow entry, as struct list_entry holds them. A sender who has sent
 * verified mail gets none, since a better proof can be asked of them. An origin that
 * nearly all mail has is left out, and sets *shared. */
void origins_find_all(struct filter *filter, const struct list_entry *entry,
                      char origins[LIST_ORIGINS_SIZE], bool *shared);
#endif
