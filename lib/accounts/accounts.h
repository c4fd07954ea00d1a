/* Settings, lists, tokens and alarms, as the ledger's entries have left them. An entry's `user`
 * says whose they are, so that renaming and erasing reach them all. No lock. */
#ifndef ACCOUNTS_ACCOUNTS_H
#define ACCOUNTS_ACCOUNTS_H
#include "accounts/lists.h"
#include "accounts/tokens.h"

#define ACCOUNTS_ENTRY_KINDS                                                                       \
    (1U << ENTRY_SETTINGS | 1U << ENTRY_TOKEN | 1U << ENTRY_LIST | 1U << ENTRY_ALARM)

struct user_settings {
    double threshold;   /* the probability from which mail is spam; 0 for the site's */
    bool personal_only; /* their feedback does not teach the site; a change rebuilds the model */
};

/* What has been set for a user, for a domain ("@example.org") or for the site (""). */
struct account {
    struct digest key;
    char name[USER_SIZE];
    struct user_settings settings;
    struct map list;
    int64_t alarm; /* when their login sent a burst of spam; 0 once the admin has cleared it */
};

struct accounts {
    struct map accounts, tokens;
};

#define ACCOUNTS_EMPTY                                                                             \
    ((struct accounts){ MAP_OF(struct account, key), MAP_OF(struct token, hash) })

void accounts_free(struct accounts *accounts);

/* Takes an entry of one of ACCOUNTS_ENTRY_KINDS. */
bool accounts_apply(struct accounts *accounts, const struct entry *entry, struct error *err);

/* Never NULL: a name for which nothing was set gets an account with the defaults and no name. */
const struct account *accounts_get(const struct accounts *accounts, const char *name);

/* The data of an ENTRY_SETTINGS. NULL without memory. */
json_t *user_settings_data(const struct user_settings *settings);
#endif
