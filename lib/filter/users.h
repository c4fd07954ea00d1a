/* Who is who, and what each has set: identities, tokens, thresholds, allow and block lists.
 * Changes are ledger entries, durable on return. Functions given to the listing calls must not
 * call the filter. */
#ifndef FILTER_USERS_H
#define FILTER_USERS_H
#include "filter/filter.h"

/* The one mailbox that a name stands for: "" for NULL or "". A list alias is ERROR_INVALID. */
bool filter_resolve(struct filter *filter, const char *name, char user[USER_SIZE],
                    struct error *err);

enum role {
    ROLE_ADMIN,
    ROLE_SCAN,      /* an MTA: check only */
    ROLE_MAILSTORE, /* check and feedback for any user */
    ROLE_USER,      /* only their own mail, feedback, history and settings */
    ROLE_COUNT
};

extern const char *const role_names[ROLE_COUNT];

struct caller {
    enum role role;
    char user[USER_SIZE]; /* resolved; "" unless ROLE_USER */
    int64_t expires;      /* of the token; 0 for never */
};

/* False for an unknown, revoked or expired token, and for that of a user whose address has become
 * an alias for others. */
bool filter_authenticate(struct filter *filter, const char *secret, struct caller *caller);

/* The mailbox that a request is about. A user who names none means their own, and gets
 * ERROR_DENIED for any other. */
bool filter_acts_for(struct filter *filter, const struct caller *caller, const char *name,
                     char user[USER_SIZE], struct error *err);

#define TOKEN_SECRET_SIZE 64
#define TOKEN_NOTE_SIZE 128
#define FILTER_MAX_TOKENS 100000

struct token {
    int64_t id;
    struct caller caller;
    int64_t created;
    char note[TOKEN_NOTE_SIZE];
};

/* Reads token->caller and note, and fills the rest. Only a hash of the secret is kept. */
bool filter_token_add(struct filter *filter, struct token *token, char secret[TOKEN_SECRET_SIZE],
                      struct error *err);
bool filter_token_revoke(struct filter *filter, int64_t id, struct error *err);

typedef void token_fn(void *context, const struct token *token);

/* The tokens in force, oldest first. */
bool filter_tokens(struct filter *filter, token_fn *each, void *context, struct error *err);

struct user_settings {
    double threshold;   /* the probability from which mail is spam; 0 for the site's */
    bool personal_only; /* their feedback does not teach the site; a change rebuilds the model */
};

struct user_info {
    char user[USER_SIZE];
    struct user_settings settings;
    int64_t spam, ham; /* labels that stand, silence apart */
    int64_t last_feedback;
    double trust;    /* the weight of their next report in the site's model, 0 to 1 */
    bool contrarian; /* many of their reports go against everyone else's labels */
};

/* Fills in defaults for a user who has no account, and says whether there is one. The user must
 * be resolved. */
bool filter_user(struct filter *filter, const char *user, struct user_info *account);

/* NULL leaves a setting as it is, whoever else is changing it. */
struct user_change {
    const double *threshold;
    const bool *personal_only;
};

bool filter_user_set(struct filter *filter, const char *user, const struct user_change *change,
                     struct error *err);

typedef void user_fn(void *context, const struct user_info *account);

/* Everyone with feedback, settings, lists or a token, by name. */
bool filter_users(struct filter *filter, user_fn *each, void *context, struct error *err);

#define FILTER_MAX_LIST 10000 /* entries of one owner */

enum list_kind {
    LIST_ALLOW,
    LIST_BLOCK,
    LIST_KIND_COUNT
};

extern const char *const list_kind_names[LIST_KIND_COUNT];

/* The narrowest owner with a match decides, and there the narrowest sender. */
struct list_entry {
    const char *owner;  /* a user, "@domain" for its mailboxes, or "" for the site */
    const char *sender; /* an address, or a domain with its subdomains */
    enum list_kind kind;
    bool unauthenticated; /* an allow entry that holds without an aligned pass */
};

/* Replaces the owner's entry for that sender. */
bool filter_list_add(struct filter *filter, const struct list_entry *entry, struct error *err);
bool filter_list_remove(struct filter *filter, const char *owner, const char *sender,
                        struct error *err);

typedef void list_entry_fn(void *context, const struct list_entry *entry);

/* One owner's entries, or with NULL everyone's, by owner and sender. */
bool filter_lists(struct filter *filter, const char *owner, list_entry_fn *each, void *context,
                  struct error *err);
#endif
