/* Checking, adding, revoking and listing bearer tokens. */
#include "base/log.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/quota.h"
#include "filter/users.h"

/* One who has left is often made an alias of someone who has not, whose mail they must not see. */
static bool is_no_alias(struct filter *filter, const char *user)
{
    char plain[USER_SIZE], resolved[USER_SIZE];
    struct error err;
    struct settings *settings = state_settings(filter->core.state);
    bool ok = addresses_plain(settings->addresses, user, plain, &err) &&
              addresses_resolve(settings->addresses, user, resolved, &err);
    settings_release(settings);
    return ok && strcmp(plain, resolved) == 0;
}

/* Hashes are compared, so the time taken tells nothing of a secret. */
bool filter_authenticate(struct filter *filter, const char *secret, struct caller *caller)
{
    struct digest hash = token_hash(secret);
    if (digest_equal(&hash, &filter->admin_token)) {
        *caller = (struct caller){ .role = ROLE_ADMIN };
        return true;
    }
    const struct token *token = map_get(&state_read_accounts(filter->core.state)->tokens, &hash);
    bool ok = token != NULL && !token_has_expired(token, filter_now(filter)) &&
              (token->caller.role != ROLE_USER || is_no_alias(filter, token->caller.user));
    if (ok)
        *caller = token->caller;
    state_unlock_accounts(filter->core.state);
    return ok;
}

/* Users can sign in at will, so they must not be able to use up MAX_TOKENS. */
static bool make_room_for_session(struct writer *writer, const char *user, struct error *err)
{
    const struct map *tokens = &writer_accounts(writer)->tokens;
    const struct token *oldest = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = map_at(tokens, i);
        if (!token->session || strcmp(token->caller.user, user) != 0)
            continue;
        count++;
        oldest = oldest == NULL || token->id < oldest->id ? token : oldest;
    }
    struct entry entry = { .kind = ENTRY_TOKEN, .user = user };
    return count < MAX_SESSIONS ||
           writer_append_json(writer, &entry, token_entry_data(oldest, true), err);
}

struct new_token {
    struct filter *filter;
    struct token *token;
};

static bool append_token(struct writer *writer, void *context, struct error *err)
{
    const struct new_token *new = context;
    struct token *token = new->token;
    struct entry entry = { .kind = ENTRY_TOKEN, .user = token->caller.user };
    if (writer_accounts(writer)->tokens.count >= MAX_TOKENS)
        return error_set(err, ERROR_TOO_LARGE, "there are %d tokens already; revoke some",
                         MAX_TOKENS);
    bool ok = (!token->session || (quota_allows(new->filter, entry.user, ADD_SESSION, err) &&
                                   make_room_for_session(writer, entry.user, err))) &&
              writer_append_json(writer, &entry, token_entry_data(token, false), err);
    token->id = entry.seq;
    token->created = entry.time;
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

    token_make_secret(secret);
    token->hash = token_hash(secret);
    if (!writer_change(filter->writer, append_token, &(struct new_token){ filter, token }, err))
        return false;
    log_event(LOG_LEVEL_INFO, "token_added", "id=%lld role=%s user=%s", (long long)token->id,
              role_names[caller->role], caller->user);
    return true;
}

static bool append_revocation(struct writer *writer, void *context, struct error *err)
{
    const int64_t *id = context;
    const struct map *tokens = &writer_accounts(writer)->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = map_at(tokens, i);
        struct entry entry = { .kind = ENTRY_TOKEN, .user = token->caller.user };
        if (token->id == *id)
            return writer_append_json(writer, &entry, token_entry_data(token, true), err);
    }
    return error_set(err, ERROR_MISSING, "there is no token %lld", (long long)*id);
}

bool filter_token_revoke(struct filter *filter, int64_t id, struct error *err)
{
    if (!writer_change(filter->writer, append_revocation, &id, err))
        return false;
    log_event(LOG_LEVEL_INFO, "token_revoked", "id=%lld", (long long)id);
    return true;
}

static bool append_due_revocations(struct writer *writer, void *due, struct error *err)
{
    const struct map *tokens = &writer_accounts(writer)->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = map_at(tokens, i);
        struct entry entry = { .kind = ENTRY_TOKEN, .user = token->caller.user };
        if (map_get(due, &token->id) != NULL &&
            !writer_append_json(writer, &entry, token_entry_data(token, true), err))
            return false;
    }
    /* This is committed with the revocations, or after them. */
    return store_clear_due_revocations(writer_store(writer), err);
}

bool tokens_finish_restore(struct filter *filter, struct error *err)
{
    struct map due;
    turn_take(writer_turn(filter->writer));
    bool ok = store_due_revocations(writer_store(filter->writer), &due, err);
    turn_end(writer_turn(filter->writer));
    ok = ok && (due.count == 0 || writer_change(filter->writer, append_due_revocations, &due, err));
    map_free(&due);
    return ok || error_set(err, err->kind,
                           "cannot revoke the tokens that a restore brought back: %s", err->text);
}

static int by_id(const void *a, const void *b)
{
    const struct token *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

bool filter_tokens(struct filter *filter, token_fn *each, void *context, struct error *err)
{
    int64_t now = filter_now(filter);
    ARRAY_OF(struct token) valid = { 0 };
    const struct map *tokens = &state_read_accounts(filter->core.state)->tokens;
    for (size_t i = 0; i < tokens->count; i++)
        if (!token_has_expired(map_at(tokens, i), now))
            array_add(&valid, *(const struct token *)map_at(tokens, i));
    state_unlock_accounts(filter->core.state);

    bool ok = !valid.failed || error_no_memory(err);
    array_sort(&valid, by_id);
    for (size_t i = 0; ok && i < valid.count; i++)
        each(context, &valid.items[i]);
    array_free(&valid);
    return ok;
}
