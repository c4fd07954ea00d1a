#include "filter/core/keys.h"

#include <limits.h>
#include <sodium.h>

static const struct ledger_query key_entry = { .kinds = 1 << ENTRY_KEY };

static json_t *new_key(const uint64_t *seed)
{
    uint8_t key[crypto_kdf_KEYBYTES];
    char hex[2 * sizeof key + 1];
    if (seed != NULL)
        crypto_generichash(key, sizeof key, (const uint8_t *)seed, sizeof *seed, NULL, 0);
    else
        randombytes_buf(key, sizeof key);
    return json_pack("{ss}", "key", sodium_bin2hex(hex, sizeof hex, key, sizeof key));
}

static bool begin_ledger(struct store *store, const uint64_t *seed,
                         const struct learner_settings *settings, int64_t now, struct error *err)
{
    struct entry key = { .time = now, .kind = ENTRY_KEY, .user = "" };
    struct entry rebuild = { .time = now, .kind = ENTRY_REBUILD, .user = "" };
    int64_t found;
    if (!ledger_begin(store, err))
        return false;
    /* Another node may have been quicker. */
    if (ledger_first(store, key_entry, &found, NULL, err) &&
        (found != 0 || (ledger_append_json(store, &key, new_key(seed), err) &&
                        ledger_append_json(store, &rebuild, learner_to_json(settings), err))))
        return ledger_commit(store, err);
    ledger_rollback(store);
    return false;
}

static bool derive(const char *hex, struct keys *keys)
{
    uint8_t key[crypto_kdf_KEYBYTES], derived[crypto_kdf_BYTES_MIN];
    size_t len;
    if (sodium_hex2bin(key, sizeof key, hex, strlen(hex), NULL, &len, NULL) != 0 ||
        len != sizeof key)
        return false;
    crypto_kdf_derive_from_key(keys->fingerprint, MAIL_KEY_SIZE, 1, "chaffkey", key);
    crypto_kdf_derive_from_key(derived, sizeof derived, 2, "chaffkey", key);
    crypto_kdf_derive_from_key(keys->contacts, CONTACT_KEY_SIZE, 3, "chaffkey", key);
    for (size_t i = 0; i < sizeof keys->features; i++)
        keys->features = keys->features << CHAR_BIT | derived[i];
    return true;
}

bool keys_load(struct store *store, const uint64_t *seed, const struct learner_settings *settings,
               int64_t now, struct keys *keys, struct error *err)
{
    int64_t found;
    json_t *data;
    if (!ledger_first(store, key_entry, &found, NULL, err) ||
        (found == 0 && !begin_ledger(store, seed, settings, now, err)) ||
        !ledger_first(store, key_entry, &found, &data, err))
        return false;
    bool ok = derive(entry_text(data, "key"), keys);
    json_decref(data);
    return ok ||
           error_set(err, ERROR_DAMAGED, "the ledger's key entry is damaged; restore a backup");
}
