#include "accounts/tokens.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <unistd.h>

#include "base/lines.h"
#include "base/text.h"
#include "base/when.h"

#define SECRET_BYTES 24
#define MIN_ADMIN_TOKEN 16

const char *const role_names[] = { "admin", "scan", "mailstore", "user" };

bool token_has_expired(const struct token *token, int64_t now)
{
    /* One that was made while the clock was ahead would outlast its time by as much. But the clock
     * may as well be behind now, so it ends only if its time would more than double. */
    int64_t ahead = token->created - now, lifetime = token->caller.expires - token->created;
    return token->caller.expires != 0 &&
           (token->caller.expires <= now || (ahead > WHEN_CLOCKS_DIFFER && ahead > lifetime));
}

json_t *token_entry_data(const struct token *token, bool revoke)
{
    char hex[DIGEST_TEXT_SIZE];
    digest_format(&token->hash, hex);
    if (revoke)
        return json_pack("{ss}", "hash", hex);
    return json_pack("{ss ss sI sb so}", "hash", hex, "role", role_names[token->caller.role],
                     "expires", (json_int_t)token->caller.expires, "session", token->session,
                     "note", text_json(span_of(token->note)));
}

bool tokens_apply(struct map *tokens, const struct entry *entry, const json_t *data)
{
    struct digest hash = { 0 };
    int role = text_choice(span_of(entry_text(data, "role")), role_names, ROLE_COUNT);
    if (!digest_parse(entry_text(data, "hash"), &hash) || role < 0) {
        map_remove(tokens, &hash);
        return true;
    }
    struct token *token = map_put(tokens, &hash);
    if (token == NULL)
        return false;
    token->id = entry->seq;
    token->created = entry->time;
    token->caller.role = (enum role)role;
    token->caller.expires = entry_number(data, "expires");
    token->session = entry_flag(data, "session");
    token->caller.session = token->session ? token->id : 0;
    snprintf(token->caller.user, sizeof token->caller.user, "%s", entry->user);
    text_copy_printable(token->note, sizeof token->note, span_of(entry_text(data, "note")));
    return true;
}

void token_make_secret(char secret[TOKEN_SECRET_SIZE])
{
    uint8_t bytes[SECRET_BYTES];
    char hex[2 * SECRET_BYTES + 1];
    randombytes_buf(bytes, sizeof bytes);
    snprintf(secret, TOKEN_SECRET_SIZE, "chaff_%s",
             sodium_bin2hex(hex, sizeof hex, bytes, sizeof bytes));
}

struct digest token_hash(const char *secret)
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
    *file->hash = token_hash(line.data);
    file->found = true;
    return true;
}

static bool write_token(const char *path, struct digest *hash, struct error *err)
{
    char secret[TOKEN_SECRET_SIZE];
    token_make_secret(secret);
    *hash = token_hash(secret);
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
