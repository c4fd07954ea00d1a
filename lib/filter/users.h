/* Who is who, and what each has set: identities, tokens, thresholds, allow and block lists.
 * Changes are ledger entries, durable on return; what changes nothing adds none. The listing
 * calls work on a copy, and hold no lock while they call their function. */
#ifndef FILTER_USERS_H
#define FILTER_USERS_H
#include "accounts/accounts.h"
#include "accounts/contacts.h"
#include "filter/filter.h"

/* As addresses_resolve(), with the aliases in force. */
bool filter_resolve(struct filter *filter, const char *name, char user[USER_SIZE],
                    struct error *err);

/* False for an unknown, revoked or expired token, and for that of a user whose address has become
 * an alias for others. */
bool filter_authenticate(struct filter *filter, const char *secret, struct caller *caller);

/* The user that a request is about. A user who names none means their own, and gets
 * ERROR_DENIED for any other. */
bool filter_acts_for(struct filter *filter, const struct caller *caller, const char *name,
                     char user[USER_SIZE], struct error *err);

/* Reads token->caller, session and note, and fills the rest. Only a hash of the secret is kept. */
bool filter_token_add(struct filter *filter, struct token *token, char secret[TOKEN_SECRET_SIZE],
                      struct error *err);
bool filter_token_revoke(struct filter *filter, int64_t id, struct error *err);

typedef void token_fn(void *context, const struct token *token);

/* The tokens in force, oldest first. */
bool filter_tokens(struct filter *filter, token_fn *each, void *context, struct error *err);

struct user_info {
    char user[USER_SIZE];
    struct user_settings settings;
    int64_t spam, ham; /* current labels, silence apart */
    int64_t last_feedback;
    double trust;    /* the weight of their next report in the site's model, 0 to 1 */
    bool contrarian; /* many of their reports go against everyone else's labels */
};

/* Fills in defaults for a user of whom nothing is known, and says whether anything is. The user
 * must be resolved. */
bool filter_user(struct filter *filter, const char *user, struct user_info *info);

/* NULL leaves a setting as it is, whoever else is changing it. */
struct user_change {
    const double *threshold;
    const bool *personal_only;
};

bool filter_user_set(struct filter *filter, const char *user, const struct user_change *change,
                     struct error *err);

typedef void user_fn(void *context, const struct user_info *info);

/* Everyone with feedback, settings, lists or a token, by name. */
bool filter_users(struct filter *filter, user_fn *each, void *context, struct error *err);

/* An entry as it was stored. */
struct added_entry {
    struct list_entry entry; /* points to the rest */
    char owner[USER_SIZE], sender[USER_SIZE], origins[LIST_ORIGINS_SIZE];
    bool waits;         /* an allow entry that knows neither an origin nor a verifier to go by */
    bool shared_origin; /* its sender's mail has the origin that nearly all mail has */
};

/* Replaces the owner's entry for that sender. The origins are found here, in the history. */
bool filter_list_add(struct filter *filter, const struct list_entry *entry,
                     struct added_entry *added, struct error *err);
bool filter_list_remove(struct filter *filter, const char *owner, const char *sender,
                        struct error *err);

/* The kind of the owner's entry for exactly this sender, or LIST_KIND_COUNT if there is none. */
bool filter_list_kind(struct filter *filter, const char *owner, const char *sender,
                      enum list_kind *kind, struct error *err);

typedef void list_entry_fn(void *context, const struct list_entry *entry);

/* One owner's entries, or with NULL everyone's, by owner and sender. */
bool filter_lists(struct filter *filter, const char *owner, list_entry_fn *each, void *context,
                  struct error *err);

typedef void contact_fn(void *context, const struct contact *contact);

/* The records of whom a user, who must be resolved, writes to. */
bool filter_contacts(struct filter *filter, const char *user, contact_fn *each, void *context,
                     struct error *err);
#endif
