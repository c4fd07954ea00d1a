/* Restoring a backup without bringing revoked tokens or erased users back. */
#include "filter/revise.h"
#include "store/erasures.h"

/* The tokens of one ledger. */
struct ledger_tokens {
    struct map live;    /* struct token */
    struct map revoked; /* struct digest */
    int64_t head;
    bool failed;
};

static bool read_token(void *context, const struct entry *entry)
{
    struct ledger_tokens *tokens = context;
    struct digest hash;
    json_t *data = entry_data(entry, &(struct error){ 0 });
    tokens->failed =
        !tokens_apply(&tokens->live, entry, data) ||
        (digest_parse(entry_text(data, "hash"), &hash) && map_get(&tokens->live, &hash) == NULL &&
         map_put(&tokens->revoked, &hash) == NULL);
    json_decref(data);
    return !tokens->failed;
}

/* A state that was restored and never started has revocations that are not in its ledger yet. */
static bool apply_due(struct store *store, struct ledger_tokens *tokens, struct error *err)
{
    struct map due;
    bool ok = store_due_revocations(store, &due, err);
    for (size_t i = tokens->live.count; ok && i-- > 0;) {
        const struct token token = *(const struct token *)map_at(&tokens->live, i);
        if (map_get(&due, &token.id) == NULL)
            continue;
        ok = map_put(&tokens->revoked, &token.hash) != NULL || error_no_memory(err);
        map_remove(&tokens->live, &token.hash);
    }
    map_free(&due);
    return ok;
}

static bool read_tokens(struct store *store, struct ledger_tokens *tokens, struct error *err)
{
    const struct ledger_query entries = { .kinds = 1 << ENTRY_TOKEN, .without_samples = true };
    return ledger_read(store, &entries, read_token, tokens, err) &&
           (!tokens->failed || error_no_memory(err)) && apply_due(store, tokens, err) &&
           ledger_head(store, &tokens->head, err);
}

static struct ledger_tokens no_tokens(void)
{
    return (struct ledger_tokens){ .live = MAP_OF(struct token, hash),
                                   .revoked = MAP_OF(struct digest, bytes) };
}

static void free_tokens(struct ledger_tokens *tokens)
{
    map_free(&tokens->live);
    map_free(&tokens->revoked);
}

/* Erasing a user leaves no revocation, only a gap where the token's entry was. */
static bool was_erased(struct store *replaced, const struct ledger_tokens *later,
                       const struct token *token)
{
    int64_t found;
    return token->id < later->head &&
           ledger_first(replaced, LEDGER_ENTRY(token->id), &found, NULL, &(struct error){ 0 }) &&
           found == 0;
}

struct restoring {
    int64_t now;
    struct restore_result *result;
};

static int by_id(const void *a, const void *b)
{
    const struct token *first = a, *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static bool review_tokens(const struct restoring *restoring, struct store *restored,
                          struct store *replaced, bool same_site, struct error *err)
{
    struct restore_result *result = restoring->result;
    struct ledger_tokens backup = no_tokens(), later = no_tokens();
    bool ok = read_tokens(restored, &backup, err);
    /* Damage is the usual reason for a restore. The revocations before it still count, but a token
     * that seems to be in force may have been revoked after it. */
    if (replaced != NULL && !read_tokens(replaced, &later, &(struct error){ 0 }))
        map_free(&later.live);
    for (size_t i = 0; ok && i < backup.live.count; i++) {
        const struct token *token = map_at(&backup.live, i);
        bool expired = token_has_expired(token, restoring->now);
        if (map_get(&later.live, &token->hash) != NULL)
            continue;
        if (map_get(&later.revoked, &token->hash) != NULL ||
            (same_site && was_erased(replaced, &later, token))) {
            ok = store_add_due_revocation(restored, token->id, err);
            result->revoked += !expired;
        } else if (!expired) {
            ok = array_add(&result->revived, *token) || error_no_memory(err);
        }
    }
    array_sort(&result->revived, by_id);
    free_tokens(&backup);
    free_tokens(&later);
    return ok;
}

/* NULL if it cannot be read. */
static json_t *key_of(struct store *store)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_KEY, .without_samples = true };
    json_t *key = NULL;
    if (store != NULL)
        ledger_first(store, query, &(int64_t){ 0 }, &key, &(struct error){ 0 });
    return key;
}

static bool review(void *context, struct store *restored, struct store *replaced, struct error *err)
{
    const struct restoring *restoring = context;
    struct restore_result *result = restoring->result;
    json_t *key = key_of(restored), *later_key = key_of(replaced);
    bool same_site = replaced != NULL && json_equal(key, later_key);
    json_decref(key);
    json_decref(later_key);
    return review_tokens(restoring, restored, replaced, same_site, err) &&
           (!same_site ||
            erasures_carry_over(restored, replaced, &result->erased, &result->erasures_known, err));
}

bool filter_restore(const char *path, const char *folder, int64_t now,
                    struct restore_result *result, struct error *err)
{
    *result = (struct restore_result){ 0 };
    return store_restore(path, folder, review, &(struct restoring){ now, result }, &result->summary,
                         err);
}
