#include "accounts/accounts.h"

json_t *user_settings_data(const struct user_settings *settings)
{
    return json_pack("{sf sb}", "threshold", settings->threshold, "personal_only",
                     settings->personal_only);
}

bool accounts_apply(struct accounts *accounts, const struct entry *entry, struct error *err)
{
    struct digest key = name_key(entry->user, "");
    struct account *account = map_put(&accounts->accounts, &key);
    if (account == NULL)
        return error_no_memory(err);
    snprintf(account->name, sizeof account->name, "%s", entry->user);
    if (account->list.record_size == 0)
        account->list = NO_LIST_ENTRIES;

    /* An unreadable entry is an error, since passing over it could bring a revoked token back. */
    json_t *data = entry_data(entry, err);
    if (data == NULL)
        return false;
    bool ok = true;
    if (entry->kind == ENTRY_TOKEN)
        ok = tokens_apply(&accounts->tokens, entry, data);
    else if (entry->kind == ENTRY_LIST)
        ok = list_apply(&account->list, entry, data);
    else if (entry->kind == ENTRY_ALARM)
        account->alarm = entry_number(data, "raised");
    else
        account->settings =
            (struct user_settings){ json_number_value(json_object_get(data, "threshold")),
                                    entry_flag(data, "personal_only") };
    json_decref(data);
    return ok || error_no_memory(err);
}

void accounts_free(struct accounts *accounts)
{
    for (size_t i = 0; i < accounts->accounts.count; i++)
        list_free(&((struct account *)map_at(&accounts->accounts, i))->list);
    map_free(&accounts->accounts);
    map_free(&accounts->tokens);
}

const struct account *accounts_get(const struct accounts *accounts, const char *name)
{
    static const struct account none;
    struct digest key = name_key(name, "");
    const struct account *account = map_get(&accounts->accounts, &key);
    return account != NULL ? account : &none;
}
