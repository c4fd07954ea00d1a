#include "filter/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/lines.h"

#define SECRET_BYTES 24
#define MIN_ADMIN_TOKEN 16

json_t *keys_make(const uint64_t *seed)
{
    uint8_t key[crypto_kdf_KEYBYTES];
    char hex[2 * sizeof key + 1];
    if (seed != NULL)
        crypto_generichash(key, sizeof key, (const uint8_t *)seed, sizeof *seed, NULL, 0);
    else
        randombytes_buf(key, sizeof key);
    return json_pack("{ss}", "key", sodium_bin2hex(hex, sizeof hex, key, sizeof key));
}

struct reading {
    struct keys *keys;
    bool found, readable;
};

static bool take_keys(void *context, const struct entry *entry)
{
    struct reading *reading = context;
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    const char *hex = json_string_value(json_object_get(data, "key"));
    uint8_t key[crypto_kdf_KEYBYTES], derived[crypto_kdf_BYTES_MIN];
    size_t len;
    reading->found = true;
    reading->readable = hex != NULL &&
                        sodium_hex2bin(key, sizeof key, hex, strlen(hex), NULL, &len, NULL) == 0 &&
                        len == sizeof key;
    json_decref(data);
    if (reading->readable) {
        crypto_kdf_derive_from_key(reading->keys->fingerprint, MAIL_KEY_SIZE, 1, "chaffkey", key);
        crypto_kdf_derive_from_key(derived, sizeof derived, 2, "chaffkey", key);
        for (size_t i = 0; i < sizeof reading->keys->features; i++)
            reading->keys->features = reading->keys->features << CHAR_BIT | derived[i];
    }
    return true;
}

bool keys_read(struct store *store, struct keys *keys, bool *found, struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_KEY, .limit = 1 };
    struct reading reading = { .keys = keys };
    if (!ledger_read(store, &query, take_keys, &reading, err))
        return false;
    *found = reading.found;
    return !reading.found || reading.readable ||
           error_set(err, ERROR_DAMAGED, "the ledger's key entry is damaged; restore a backup");
}

void secret_make(char secret[TOKEN_SECRET_SIZE])
{
    uint8_t bytes[SECRET_BYTES];
    char hex[2 * SECRET_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    snprintf(secret, TOKEN_SECRET_SIZE, "chaff_%s",
             sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes));
}

struct digest secret_hash(const char *secret)
{
    struct digest hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const uint8_t *)secret, strlen(secret), NULL,
                       0);
    return hash;
}

struct token_file {
    struct digest *hash;
    bool found;
};

static bool take_token(void *context, struct span line, unsigned number, struct error *err)
{
    struct token_file *file = context;
    (void)number;
    line = span_trim(line);
    if (line.len == 0 || file->found)
        return true;
    if (line.len < MIN_ADMIN_TOKEN)
        return error_set(err, ERROR_INVALID,
                         "a token needs %d characters or more; delete the file to get a new one",
                         MIN_ADMIN_TOKEN);
    *file->hash = secret_hash(line.data);
    file->found = true;
    return true;
}

static bool write_token(const char *path, struct digest *hash, struct error *err)
{
    char secret[TOKEN_SECRET_SIZE];
    secret_make(secret);
    *hash = secret_hash(secret);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    bool ok = (fd >= 0 && dprintf(fd, "%s\n", secret) > 0 && fsync(fd) == 0) ||
              error_set(err, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool admin_token_load(const char *folder, struct digest *hash, struct error *err)
{
    char path[PATH_MAX];
    struct token_file file = { hash, false };
    snprintf(path, sizeof path, "%s/admin.token", folder);
    if (access(path, F_OK) == 0 && !lines_read(path, take_token, &file, err))
        return false;
    return file.found || write_token(path, hash, err);
}
