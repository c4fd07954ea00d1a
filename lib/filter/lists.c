/* Editing and listing allow and block lists. */
#include "base/log.h"
#include "filter/internal.h"
#include "filter/origins.h"
#include "filter/quota.h"
#include "filter/users.h"

struct list_change {
    struct filter *filter;
    struct list_entry entry;
    bool remove;
};

/* An entry with origins is always stored anew, since it overrules only the reports before it. */
static bool says_the_same(const struct list_entry *a, const struct list_entry *b)
{
    return a->kind == b->kind && a->unauthenticated == b->unauthenticated &&
           a->origins[0] == '\0' && b->origins[0] == '\0';
}

static bool append_list_change(struct writer *writer, void *context, struct error *err)
{
    const struct list_change *change = context;
    const struct map *list = &accounts_get(writer_accounts(writer), change->entry.owner)->list;
    const struct list_entry *old = list_find(list, change->entry.sender);
    bool present = old != NULL;
    if (present && !change->remove && says_the_same(old, &change->entry))
        return true;
    if (!present && change->remove)
        return error_set(err, ERROR_MISSING, "%s is not on this list", change->entry.sender);
    if (!present && list->count >= MAX_LIST_ENTRIES)
        return error_set(err, ERROR_TOO_LARGE, "this list has %d entries already",
                         MAX_LIST_ENTRIES);
    struct entry entry = { .kind = ENTRY_LIST, .user = change->entry.owner };
    return (change->remove || quota_allows(change->filter, entry.user, ADD_SETTING, err)) &&
           writer_append_json(writer, &entry, list_entry_data(&change->entry, change->remove), err);
}

static bool change_list(struct list_change change, struct error *err)
{
    if (!writer_change(change.filter->writer, append_list_change, &change, err))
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
                                              allow && entry->unauthenticated,
                                              .origins = added->origins } };
    if (!parse_owner(filter, entry->owner, added->owner, err) ||
        !list_parse_sender(entry->sender, added->sender, err))
        return false;
    if (list_owner_looks_like_domain(entry->owner) &&
        !filter_user(filter, added->owner, &(struct user_info){ .trust = 0 }))
        return error_set(err, ERROR_INVALID,
                         "there is no user %s; for the domain's list, write @%s", entry->owner,
                         entry->owner);
    if (needs_proof)
        origins_find_all(filter, &added->entry, added->origins, &added->shared_origin);
    struct settings *settings = state_settings(filter->core.state);
    added->waits =
        needs_proof && added->origins[0] == '\0' && settings->config.policy.authserv_id[0] == '\0';
    settings_release(settings);
    return change_list((struct list_change){ filter, added->entry, false }, err);
}

bool filter_list_remove(struct filter *filter, const char *owner, const char *sender,
                        struct error *err)
{
    char stored_owner[USER_SIZE], stored[USER_SIZE];
    /* An entry that would be refused today can still be removed. */
    list_parse_sender(sender, stored, &(struct error){ 0 });
    return parse_owner(filter, owner, stored_owner, err) &&
           change_list((struct list_change){ filter, { stored_owner, .sender = stored }, true },
                       err);
}

static int by_owner_and_sender(const void *a, const void *b)
{
    const struct list_entry *first = a, *second = b;
    int order = strcmp(first->owner, second->owner);
    return order != 0 ? order : strcmp(first->sender, second->sender);
}

bool filter_list_kind(struct filter *filter, const char *owner, const char *sender,
                      enum list_kind *kind, struct error *err)
{
    char stored_owner[USER_SIZE];
    if (!parse_owner(filter, owner, stored_owner, err))
        return false;
    const struct accounts *accounts = state_read_accounts(filter->core.state);
    const struct list_entry *entry = list_find(&accounts_get(accounts, stored_owner)->list, sender);
    *kind = entry != NULL ? entry->kind : LIST_KIND_COUNT;
    state_unlock_accounts(filter->core.state);
    return true;
}

struct list_copy {
    ARRAY_OF(struct list_entry) entries;
    struct buf texts; /* each entry's owner, sender and origins, with a NUL after each */
};

static void copy_list(struct list_copy *copy, const struct account *account)
{
    for (size_t i = 0; i < account->list.count; i++) {
        const struct list_entry *entry =
            &((const struct list_item *)map_at(&account->list, i))->entry;
        const char *const texts[] = { entry->owner, entry->sender, entry->origins };
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            buf_add(&copy->texts, texts[k], strlen(texts[k]) + 1);
        array_add(&copy->entries, *entry);
    }
}

/* Scans need the lock, so it is held only while one list is copied. NULL is everyone's. */
static bool copy_lists(struct state *state, const char *owner, struct list_copy *copy)
{
    bool more = true;
    for (size_t i = 0; more; i++) {
        const struct accounts *accounts = state_read_accounts(state);
        more = owner == NULL && i < accounts->accounts.count;
        if (more || owner != NULL)
            copy_list(copy, more ? map_at(&accounts->accounts, i) : accounts_get(accounts, owner));
        state_unlock_accounts(state);
    }
    if (copy->entries.failed || copy->texts.failed)
        return false;
    struct span rest = buf_span(&copy->texts);
    for (size_t i = 0; i < copy->entries.count; i++) {
        struct list_entry *entry = &copy->entries.items[i];
        entry->owner = span_cut(&rest, '\0').data;
        entry->sender = span_cut(&rest, '\0').data;
        entry->origins = span_cut(&rest, '\0').data;
    }
    return true;
}

bool filter_lists(struct filter *filter, const char *owner, list_entry_fn *each, void *context,
                  struct error *err)
{
    char wanted[USER_SIZE];
    struct list_copy copy = { 0 };
    bool ok = parse_owner(filter, owner, wanted, err) &&
              (copy_lists(filter->core.state, owner != NULL ? wanted : NULL, &copy) ||
               error_no_memory(err));
    if (ok)
        array_sort(&copy.entries, by_owner_and_sender);
    for (size_t i = 0; ok && i < copy.entries.count; i++)
        each(context, &copy.entries.items[i]);
    array_free(&copy.entries);
    buf_free(&copy.texts);
    return ok;
}
