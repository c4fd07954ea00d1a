#include "filter/directory.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "filter/names.h"

const char *const role_names[] = { "admin", "scan", "mailstore", "user" };
const char *const list_kind_names[] = { "allow", "block" };

json_t *directory_account_data(const struct user_settings *settings)
{
    return json_pack("{sf sb}", "threshold", settings->threshold, "personal_only",
                     settings->personal_only);
}

json_t *directory_token_data(const struct digest *hash, const struct token *token)
{
    char hex[DIGEST_TEXT_SIZE];
    digest_format(hash, hex);
    if (token == NULL)
        return json_pack("{ss}", "hash", hex);
    return json_pack("{ss ss sI so}", "hash", hex, "role", role_names[token->caller.role],
                     "expires", (json_int_t)token->caller.expires, "note",
                     text_json(span_of(token->note)));
}

json_t *directory_list_data(const char *sender, const struct list_entry *entry)
{
    if (entry == NULL)
        return json_pack("{ss}", "sender", sender);
    return json_pack("{ss ss sb}", "sender", sender, "kind", list_kind_names[entry->kind],
                     "unauthenticated", entry->unauthenticated);
}

static const char *text_at(const json_t *data, const char *name)
{
    const char *text = json_string_value(json_object_get(data, name));
    return text != NULL ? text : "";
}

static bool apply_token(struct directory *directory, const struct entry *entry, const json_t *data)
{
    struct digest hash = { 0 };
    int role = text_choice(span_of(text_at(data, "role")), role_names, ROLE_COUNT);
    if (!digest_parse(text_at(data, "hash"), &hash) || role < 0) {
        map_remove(&directory->tokens, &hash);
        return true;
    }
    struct known_token *known = map_put(&directory->tokens, &hash);
    if (known == NULL)
        return false;
    struct token *token = &known->token;
    token->id = entry->seq;
    token->created = entry->time;
    token->caller.role = (enum role)role;
    token->caller.expires = json_integer_value(json_object_get(data, "expires"));
    snprintf(token->caller.user, sizeof token->caller.user, "%s", entry->user);
    text_copy_printable(token->note, sizeof token->note, span_of(text_at(data, "note")));
    return true;
}

static bool apply_list(struct directory *directory, struct owner *owner, const json_t *data)
{
    const char *sender = text_at(data, "sender");
    struct digest key = name_key(owner->name, sender);
    struct listed *listed = map_get(&directory->lists, &key);
    if (listed != NULL) {
        free(listed->owner);
        map_remove(&directory->lists, &key);
        owner->list_count--;
    }
    int kind = text_choice(span_of(text_at(data, "kind")), list_kind_names, LIST_KIND_COUNT);
    if (kind < 0)
        return true;

    char *texts;
    if (asprintf(&texts, "%s%c%s", owner->name, '\0', sender) < 0)
        return false;
    if ((listed = map_put(&directory->lists, &key)) == NULL) {
        free(texts);
        return false;
    }
    *listed = (struct listed){ key, texts, texts + strlen(texts) + 1, (enum list_kind)kind,
                               json_is_true(json_object_get(data, "unauthenticated")) };
    owner->list_count++;
    return true;
}

bool directory_apply(struct directory *directory, const struct entry *entry, struct error *err)
{
    if (entry->kind != ENTRY_SETTINGS && entry->kind != ENTRY_TOKEN && entry->kind != ENTRY_LIST)
        return true;
    struct digest key = name_key(entry->user, "");
    struct owner *owner = map_put(&directory->owners, &key);
    if (owner == NULL)
        return error_no_memory(err);
    snprintf(owner->name, sizeof owner->name, "%s", entry->user);

    /* Passing over such an entry could bring a revoked token back. */
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    if (data == NULL)
        return error_set(err, ERROR_DAMAGED, "ledger entry %lld cannot be read",
                         (long long)entry->seq);
    bool ok = true;
    if (entry->kind == ENTRY_TOKEN)
        ok = apply_token(directory, entry, data);
    else if (entry->kind == ENTRY_LIST)
        ok = apply_list(directory, owner, data);
    else
        owner->settings =
            (struct user_settings){ json_number_value(json_object_get(data, "threshold")),
                                    json_is_true(json_object_get(data, "personal_only")) };
    json_decref(data);
    return ok || error_no_memory(err);
}

struct load {
    struct directory *directory;
    struct error *err;
    bool ok;
};

static bool load_entry(void *context, const struct entry *entry)
{
    struct load *load = context;
    load->ok = directory_apply(load->directory, entry, load->err);
    return load->ok;
}

struct directory *directory_load(struct store *store, int64_t position, struct error *err)
{
    const struct ledger_query query = {
        .before = position + 1, .kinds = 1 << ENTRY_SETTINGS | 1 << ENTRY_TOKEN | 1 << ENTRY_LIST
    };
    struct load load = { malloc(sizeof *load.directory), err, true };
    if (load.directory == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *load.directory =
        (struct directory){ MAP_OF(struct owner, key), MAP_OF(struct known_token, hash),
                            MAP_OF(struct listed, key) };
    if (ledger_read(store, &query, load_entry, &load, err) && load.ok)
        return load.directory;
    directory_free(load.directory);
    return NULL;
}

void directory_free(struct directory *directory)
{
    if (directory == NULL)
        return;
    for (size_t i = 0; i < directory->lists.count; i++)
        free(((struct listed *)map_at(&directory->lists, i))->owner);
    map_free(&directory->owners);
    map_free(&directory->tokens);
    map_free(&directory->lists);
    free(directory);
}

const struct owner *directory_owner(const struct directory *directory, const char *name)
{
    struct digest key = name_key(name, "");
    return map_get(&directory->owners, &key);
}

const struct listed *directory_listed(const struct directory *directory, const char *owner,
                                      const char *sender)
{
    struct digest key = name_key(owner, sender);
    return map_get(&directory->lists, &key);
}

/* From an address to its domain, and from a domain to its parent; NULL at the end. */
static const char *widen(const char *sender)
{
    const char *cut = strrchr(sender, '@');
    if (cut == NULL)
        cut = strchr(sender, '.');
    return cut == NULL ? NULL : cut + 1;
}

enum allowing {
    ALLOW_NONE,
    ALLOW_UNAUTHENTICATED, /* only entries that ask for no proof */
    ALLOW_ALL
};

static const struct listed *match_sender(const struct directory *directory, const char *owner,
                                         struct span address, enum allowing allowing)
{
    /* Of an overlong address, the end still holds the domain. */
    char folded[USER_SIZE];
    size_t skip = address.len < USER_SIZE ? 0 : address.len - (USER_SIZE - 1);
    for (size_t i = skip; i <= address.len; i++)
        folded[i - skip] = ascii_lower(address.data[i]);

    for (const char *sender = folded; sender != NULL; sender = widen(sender)) {
        const struct listed *listed = directory_listed(directory, owner, sender);
        if (listed != NULL && (listed->kind == LIST_BLOCK || allowing == ALLOW_ALL ||
                               (allowing == ALLOW_UNAUTHENTICATED && listed->unauthenticated)))
            return listed;
    }
    return NULL;
}

const struct listed *directory_match(const struct directory *directory, const char *owner,
                                     const struct sample *sample)
{
    const struct owner *known = directory_owner(directory, owner);
    if (known == NULL || known->list_count == 0)
        return NULL;
    const struct listed *listed =
        match_sender(directory, owner, sample->field[SAMPLE_FROM],
                     sample->flags & SAMPLE_AUTHENTICATED ? ALLOW_ALL : ALLOW_UNAUTHENTICATED);
    return listed != NULL
               ? listed
               : match_sender(directory, owner, sample->field[SAMPLE_MAIL_FROM], ALLOW_NONE);
}
