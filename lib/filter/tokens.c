/* Bearer tokens. Only their hashes are kept. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "filter/internal.h"

static bool is_in_force(const struct token *token, int64_t now)
{
    return token->caller.expires == 0 || now < token->caller.expires;
}

/* One who has left is often made an alias of someone who has not. Needs the rules held. */
static bool has_own_mailbox(const struct filter *filter, const char *user)
{
    char plain[USER_SIZE], resolved[USER_SIZE];
    struct error err;
    return names_plain(filter->names, user, plain, &err) &&
           names_resolve(filter->names, user, resolved, &err) && strcmp(plain, resolved) == 0;
}

/* Hashes are compared, so the time taken tells nothing of a secret. */
bool filter_authenticate(struct filter *filter, const char *secret, struct caller *caller)
{
    struct digest hash = secret_hash(secret);
    if (digest_equal(&hash, &filter->admin_token)) {
        *caller = (struct caller){ .role = ROLE_ADMIN };
        return true;
    }
    pthread_rwlock_rdlock(&filter->rules);
    const struct known_token *known = map_get(&filter->directory->tokens, &hash);
    bool ok = known != NULL && is_in_force(&known->token, filter_now(filter)) &&
              (known->token.caller.role != ROLE_USER ||
               has_own_mailbox(filter, known->token.caller.user));
    if (ok)
        *caller = known->token.caller;
    pthread_rwlock_unlock(&filter->rules);
    return ok;
}

static bool append_token(struct filter *filter, void *context, struct error *err)
{
    struct known_token *known = context;
    struct entry entry = { .kind = ENTRY_TOKEN, .user = known->token.caller.user };
    if (filter->directory->tokens.count >= FILTER_MAX_TOKENS)
        return error_set(err, ERROR_TOO_LARGE, "there are %d tokens already; revoke some",
                         FILTER_MAX_TOKENS);
    bool ok =
        writer_append_json(filter, &entry, directory_token_data(&known->hash, &known->token), err);
    known->token.id = entry.seq;
    known->token.created = entry.time;
    return ok;
}

bool filter_token_add(struct filter *filter, struct token *token, char secret[TOKEN_SECRET_SIZE],
                      struct error *err)
{
    struct caller *caller = &token->caller;
    if (!filter_resolve(filter, caller->user, caller->user, err))
        return false;
    if (caller->role == ROLE_USER && caller->user[0] == '\0')
        return error_set(err, ERROR_INVALID, "a token with the role user needs a user");
    if (caller->role != ROLE_USER && caller->user[0] != '\0')
        return error_set(err, ERROR_INVALID, "a token with the role %s belongs to no user",
                         role_names[caller->role]);

    secret_make(secret);
    struct known_token known = { secret_hash(secret), *token };
    if (!writer_change(filter, append_token, &known, err))
        return false;
    *token = known.token;
    log_event(LOG_LEVEL_INFO, "token_added", "id=%lld role=%s user=%s", (long long)token->id,
              role_names[caller->role], caller->user);
    return true;
}

static bool append_revocation(struct filter *filter, void *context, struct error *err)
{
    const int64_t *id = context;
    const struct map *tokens = &filter->directory->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct known_token *known = map_at(tokens, i);
        struct entry entry = { .kind = ENTRY_TOKEN, .user = known->token.caller.user };
        if (known->token.id == *id)
            return writer_append_json(filter, &entry, directory_token_data(&known->hash, NULL),
                                      err);
    }
    return error_set(err, ERROR_MISSING, "there is no token %lld", (long long)*id);
}

bool filter_token_revoke(struct filter *filter, int64_t id, struct error *err)
{
    if (!writer_change(filter, append_revocation, &id, err))
        return false;
    log_event(LOG_LEVEL_INFO, "token_revoked", "id=%lld", (long long)id);
    return true;
}

static int by_id(const void *a, const void *b)
{
    int64_t first = (*(const struct token *const *)a)->id,
            second = (*(const struct token *const *)b)->id;
    return (first > second) - (first < second);
}

bool filter_tokens(struct filter *filter, token_fn *each, void *context, struct error *err)
{
    int64_t now = filter_now(filter);
    pthread_rwlock_rdlock(&filter->rules);
    const struct map *tokens = &filter->directory->tokens;
    const struct token **sorted = calloc(tokens->count + 1, sizeof(const struct token *));
    bool ok = sorted != NULL || error_no_memory(err);
    if (ok) {
        for (size_t i = 0; i < tokens->count; i++)
            sorted[i] = &((const struct known_token *)map_at(tokens, i))->token;
        qsort(sorted, tokens->count, sizeof(const struct token *), by_id);
        for (size_t i = 0; i < tokens->count; i++)
            if (is_in_force(sorted[i], now))
                each(context, sorted[i]);
    }
    pthread_rwlock_unlock(&filter->rules);
    free(sorted);
    return ok;
}
