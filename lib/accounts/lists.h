/* Allow and block lists. */
#ifndef ACCOUNTS_LISTS_H
#define ACCOUNTS_LISTS_H
#include "accounts/addresses.h"
#include "mail/sender.h"
#include "store/ledger.h"

#define MAX_LIST_ENTRIES 10000 /* of one owner */
#define LIST_MAX_ORIGINS 8
#define LIST_ORIGINS_SIZE (LIST_MAX_ORIGINS * DOMAIN_SIZE)
#define NO_ORIGIN "none" /* among those, mail that has no origin */

enum list_kind {
    LIST_ALLOW,
    LIST_BLOCK,
    LIST_KIND_COUNT
};

extern const char *const list_kind_names[LIST_KIND_COUNT];

struct list_entry {
    const char *owner;  /* a user, "@domain" for its users, or "" for the site */
    const char *sender; /* an address, or a domain with its subdomains */
    enum list_kind kind;
    bool unauthenticated; /* an allow entry that holds without any proof */
    const char *origins;  /* parted by spaces: where an allowed sender's mail had come from */
    int64_t made_at;      /* its number in the ledger, once it is stored */
};

/* These two bring what a client typed into the form that is stored. The second refuses what could
 * match no mail, but fills in `sender` even then. */
bool list_parse_owner(const struct addresses *addresses, const char *text, char owner[USER_SIZE],
                      struct error *err);
bool list_parse_sender(const char *text, char sender[USER_SIZE], struct error *err);

/* Whether an owner without an @ looks like a domain, and so was probably not meant as a login. */
bool list_owner_looks_like_domain(const char *text);

bool list_sender_covers(const char *sender, const char *address);
bool list_has_origin(const char *origins, const char *origin);

/* The data of an ENTRY_LIST that adds or removes it. NULL without memory. */
json_t *list_entry_data(const struct list_entry *entry, bool remove);

struct list_item {
    struct digest key;
    char *texts; /* holds the entry's owner, sender and origins */
    struct list_entry entry;
};

/* One owner's list is a map of struct list_item, which starts as NO_LIST_ENTRIES. */
#define NO_LIST_ENTRIES MAP_OF(struct list_item, key)

/* Applies an ENTRY_LIST. False without memory. */
bool list_apply(struct map *list, const struct entry *entry, const json_t *data);
void list_free(struct map *list);

/* The entry for exactly this sender, or NULL. */
const struct list_entry *list_find(const struct map *list, const char *sender);

struct list_query {
    const struct sample *sample;
    const struct sender *sender;
    enum proof proof;
    bool shared_origin; /* nearly all mail has this origin */
    int64_t junked_at;  /* the user's standing spam label on this sender and origin, or 0 */
};

/* The narrowest entry that applies to a message, or NULL. If *unproven is NULL, it gets an allow
 * entry that would have applied with a better proof. */
const struct list_entry *list_match(const struct map *list, const struct list_query *query,
                                    const struct list_entry **unproven);
#endif
