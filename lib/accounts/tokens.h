/* Bearer tokens, and what their holders may do. Only hashes of the secrets are kept. */
#ifndef ACCOUNTS_TOKENS_H
#define ACCOUNTS_TOKENS_H
#include "accounts/addresses.h"
#include "store/ledger.h"

#define TOKEN_SECRET_SIZE 64
#define TOKEN_NOTE_SIZE 128
#define MAX_TOKENS 100000
#define MAX_SESSIONS 10 /* of one user; past it, the oldest ends */

enum role {
    ROLE_ADMIN,
    ROLE_SCAN,      /* an MTA: scans only */
    ROLE_MAILSTORE, /* scans and feedback for any user */
    ROLE_USER,      /* only their own mail, feedback, history and settings */
    ROLE_COUNT
};

extern const char *const role_names[ROLE_COUNT];

struct caller {
    enum role role;
    char user[USER_SIZE]; /* resolved; "" unless ROLE_USER */
    int64_t expires;      /* of the token; 0 for never */
    int64_t session;      /* the token's id if it is a session, and else 0 */
};

struct token {
    struct digest hash;
    int64_t id; /* the number of its ledger entry */
    struct caller caller;
    int64_t created;
    bool session; /* it was given for a password, and its holder may revoke it */
    char note[TOKEN_NOTE_SIZE];
};

void token_make_secret(char secret[TOKEN_SECRET_SIZE]);
struct digest token_hash(const char *secret);
bool token_has_expired(const struct token *token, int64_t now);

/* The data of an ENTRY_TOKEN that adds or revokes it. NULL without memory. */
json_t *token_entry_data(const struct token *token, bool revoke);

/* Applies such an entry to a map of struct token. False without memory. */
bool tokens_apply(struct map *tokens, const struct entry *entry, const json_t *data);

/* The hash of the token in FOLDER/admin.token, which is made if it is missing or empty. */
bool admin_token_load(const char *folder, struct digest *hash, struct error *err);
#endif
