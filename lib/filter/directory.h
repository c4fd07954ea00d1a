/* What has been decided: users' settings, tokens, and allow and block lists, as the ledger has
 * them. An entry's `user` is the account, the token's user or the list's owner, so that renaming
 * and erasing reach them all. No lock. */
#ifndef FILTER_DIRECTORY_H
#define FILTER_DIRECTORY_H
#include <jansson.h>

#include "base/map.h"
#include "filter/users.h"

/* A user, a domain or the site. */
struct owner {
    struct digest key;
    char name[USER_SIZE];
    struct user_settings settings;
    size_t list_count;
};

struct known_token {
    struct digest hash;
    struct token token;
};

struct listed {
    struct digest key;
    char *owner, *sender; /* one allocation */
    enum list_kind kind;
    bool unauthenticated;
};

struct directory {
    struct map owners, tokens, lists;
};

/* Replays the entries up to and including number `position`. */
struct directory *directory_load(struct store *store, int64_t position, struct error *err);
void directory_free(struct directory *directory);

/* Entries of other kinds change nothing. */
bool directory_apply(struct directory *directory, const struct entry *entry, struct error *err);

/* Each gives NULL if there is none. */
const struct owner *directory_owner(const struct directory *directory, const char *name);
const struct listed *directory_listed(const struct directory *directory, const char *owner,
                                      const char *sender);

/* The owner's narrowest entry that applies to this message. */
const struct listed *directory_match(const struct directory *directory, const char *owner,
                                     const struct sample *sample);

/* The data of each kind of entry; NULL without memory. A NULL token or list entry removes. */
json_t *directory_account_data(const struct user_settings *settings);
json_t *directory_token_data(const struct digest *hash, const struct token *token);
json_t *directory_list_data(const char *sender, const struct list_entry *entry);
#endif
