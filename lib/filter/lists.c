/* Editing and listing allow and block lists. */
#include "base/log.h"
#include "filter/internal.h"
#include "filter/origins.h"
#include "filter/users.h"

struct list_change {
    struct list_entry entry;
    bool remove;
};

static bool append_list_change(struct writer *writer, void *context, struct error *err)
{
    const struct list_change *change = context;
    const struct map *list = &accounts_get(writer_accounts(writer), change->entry.owner)->list;
    bool present = list_find(list, change->entry.sender) != NULL;
    if (!present && change->remove)
        return error_set(err, ERROR_MISSING, "%s is not on this list", change->entry.sender);
    if (!present && list->count >= MAX_LIST_ENTRIES)
        return error_set(err, ERROR_TOO_LARGE, "this list has %d entries already",
                         MAX_LIST_ENTRIES);
    struct entry entry = { .kind = ENTRY_LIST, .user = change->entry.owner };
    return writer_append_json(writer, &entry, list_entry_data(&change->entry, change->remove), err);
}

static bool change_list(struct filter *filter, struct list_change change, struct error *err)
{
    if (!writer_change(filter->writer, append_list_change, &change, err))
        return false;
    log_event(LOG_LEVEL_INFO, "list", "owner=%s sender=%s change=%s", change.entry.owner,
              change.entry.sender, change.remove ? "remove" : list_kind_names[change.entry.kind]);
    return true;
}

static bool parse_owner(struct filter *filter, const char *text, char owner[USER_SIZE],
                        struct error *err)
{
    struct settings *settings = state_settings(filter->core.state);
    bool ok = list_parse_owner(settings->addresses, text, owner, err);
    settings_release(settings);
    return ok;
}

bool filter_list_add(struct filter *filter, const struct list_entry *entry,
                     struct added_entry *added, struct error *err)
{
    bool allow = entry->kind == LIST_ALLOW, needs_proof = allow && !entry->unauthenticated;
    *added = (struct added_entry){ .entry = { added->owner, added->sender, entry->kind,
                                              allow && entry->unauthenticated, added->origins } };
    if (!parse_owner(filter, entry->owner, added->owner, err) ||
        !list_parse_sender(entry->sender, added->sender, err))
        return false;
    if (list_owner_looks_like_domain(entry->owner) &&
        !filter_user(filter, added->owner, &(struct user_info){ .trust = 0 }))
        return error_set(err, ERROR_INVALID,
                         "there is no user %s; for the domain's list, write @%s", entry->owner,
                         entry->owner);
    if (needs_proof)
        origins_find_all(filter, &added->entry, added->origins);
    struct settings *settings = state_settings(filter->core.state);
    added->waits =
        needs_proof && added->origins[0] == '\0' && settings->config.policy.authserv_id[0] == '\0';
    settings_release(settings);
    return change_list(filter, (struct list_change){ added->entry, false }, err);
}

bool filter_list_remove(struct filter *filter, const char *owner, const char *sender,
                        struct error *err)
{
    char stored_owner[USER_SIZE], stored[USER_SIZE];
    /* An entry that would be refused today can still be removed. */
    list_parse_sender(sender, stored, &(struct error){ 0 });
    return parse_owner(filter, owner, stored_owner, err) &&
           change_list(filter, (struct list_change){ { stored_owner, .sender = stored }, true },
                       err);
}

static int by_owner_and_sender(const void *a, const void *b)
{
    const struct list_entry *first = a, *second = b;
    int order = strcmp(first->owner, second->owner);
    return order != 0 ? order : strcmp(first->sender, second->sender);
}

bool filter_lists(struct filter *filter, const char *owner, list_entry_fn *each, void *context,
                  struct error *err)
{
    char wanted[USER_SIZE];
    if (!parse_owner(filter, owner, wanted, err))
        return false;

    ARRAY_OF(struct list_entry) entries = { 0 };
    const struct map *accounts = &state_read_accounts(filter->core.state)->accounts;
    for (size_t i = 0; i < accounts->count; i++) {
        const struct account *account = map_at(accounts, i);
        bool listed = owner == NULL || strcmp(account->name, wanted) == 0;
        for (size_t k = 0; listed && k < account->list.count; k++)
            array_add(&entries, ((const struct list_item *)map_at(&account->list, k))->entry);
    }
    bool ok = !entries.failed || error_no_memory(err);
    array_sort(&entries, by_owner_and_sender);
    for (size_t i = 0; ok && i < entries.count; i++)
        each(context, &entries.items[i]);
    state_unlock_accounts(filter->core.state);
    array_free(&entries);
    return ok;
}
