/* The site's hash keys. They are the ledger's first entry, so that every copy of it has them. */
#ifndef FILTER_CORE_KEYS_H
#define FILTER_CORE_KEYS_H
#include "accounts/contacts.h"
#include "learn/settings.h"
#include "mail/reader.h"

struct keys {
    uint8_t fingerprint[MAIL_KEY_SIZE];
    uint64_t features;
    uint8_t contacts[CONTACT_KEY_SIZE];
};

/* Reads the keys. An empty ledger first gets new ones, and a rebuild entry with these settings.
 * `seed` is NULL for random keys. */
bool keys_load(struct store *store, const uint64_t *seed, const struct learner_settings *settings,
               int64_t now, struct keys *keys, struct error *err);
#endif
