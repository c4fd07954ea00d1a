/* The site's secrets: the hash keys, which travel with the ledger, and tokens. */
#ifndef FILTER_KEYS_H
#define FILTER_KEYS_H
#include <jansson.h>

#include "filter/users.h"

struct keys {
    uint8_t fingerprint[MAIL_KEY_SIZE];
    uint64_t features;
};

/* The data of a new key entry: random, or fixed by a seed. NULL without memory. */
json_t *keys_make(const uint64_t *seed);

/* Sets *found if the ledger has its key entry. */
bool keys_read(struct store *store, struct keys *keys, bool *found, struct error *err);

void secret_make(char secret[TOKEN_SECRET_SIZE]);
struct digest secret_hash(const char *secret);

/* The hash of the token in FOLDER/admin.token, which is made if it is missing or empty. */
bool admin_token_load(const char *folder, struct digest *hash, struct error *err);
#endif
