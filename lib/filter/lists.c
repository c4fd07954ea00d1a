/* Editing and listing allow and block lists. directory.c matches them. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "filter/internal.h"

struct list_change {
    char owner[USER_SIZE], sender[USER_SIZE];
    const struct list_entry *entry; /* NULL removes */
};

/* These two need the rules held. */
static bool read_owner(const struct filter *filter, const char *name, char owner[USER_SIZE],
                       struct error *err)
{
    if (name == NULL || name[0] != '@')
        return names_resolve(filter->names, name, owner, err);
    return names_fold(filter->names, span_of(name), owner, err) &&
           ((owner[1] != '\0' && strpbrk(owner + 1, "@ ") == NULL) ||
            error_set(err, ERROR_INVALID, "\"%s\" is not a domain", owner));
}

static bool read_sender(const struct filter *filter, const char *text, char sender[USER_SIZE],
                        struct error *err)
{
    /* People write a domain in all these ways. */
    static const char *const prefixes[] = { "*@", "*.", "@", "." };
    struct span rest = span_trim(span_of(text));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_fold(rest, prefixes[i]))
            rest = (struct span){ rest.data + strlen(prefixes[i]), rest.len - strlen(prefixes[i]) };
    if (!names_fold(filter->names, rest, sender, err))
        return false;
    const char *at = strchr(sender, '@');
    if (strpbrk(sender, " *?,;<>") != NULL ||
        (at != NULL && (at == sender || at[1] == '\0' || strchr(at + 1, '@') != NULL)))
        return error_set(err, ERROR_INVALID, "\"%s\" is neither an address nor a domain", sender);
    return true;
}

static bool append_list_change(struct filter *filter, void *context, struct error *err)
{
    const struct list_change *change = context;
    const struct owner *owner = directory_owner(filter->directory, change->owner);
    bool present = directory_listed(filter->directory, change->owner, change->sender) != NULL;
    if (!present && change->entry == NULL)
        return error_set(err, ERROR_MISSING, "%s is not on this list", change->sender);
    if (!present && owner != NULL && owner->list_count >= FILTER_MAX_LIST)
        return error_set(err, ERROR_TOO_LARGE, "this list has %d entries already", FILTER_MAX_LIST);
    struct entry entry = { .kind = ENTRY_LIST, .user = change->owner };
    return writer_append_json(filter, &entry, directory_list_data(change->sender, change->entry),
                              err);
}

static bool change_list(struct filter *filter, const char *owner, const char *sender,
                        const struct list_entry *entry, struct error *err)
{
    struct list_change change = { .entry = entry };
    pthread_rwlock_rdlock(&filter->rules);
    bool ok = read_owner(filter, owner, change.owner, err) &&
              read_sender(filter, sender, change.sender, err);
    pthread_rwlock_unlock(&filter->rules);
    if (!ok || !writer_change(filter, append_list_change, &change, err))
        return false;
    log_event(LOG_LEVEL_INFO, "list", "owner=%s sender=%s change=%s", change.owner, change.sender,
              entry != NULL ? list_kind_names[entry->kind] : "remove");
    return true;
}

bool filter_list_add(struct filter *filter, const struct list_entry *entry, struct error *err)
{
    return change_list(filter, entry->owner, entry->sender, entry, err);
}

bool filter_list_remove(struct filter *filter, const char *owner, const char *sender,
                        struct error *err)
{
    return change_list(filter, owner, sender, NULL, err);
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
    pthread_rwlock_rdlock(&filter->rules);
    const struct map *lists = &filter->directory->lists;
    struct list_entry *entries = calloc(lists->count + 1, sizeof *entries);
    bool ok = entries != NULL ? read_owner(filter, owner, wanted, err) : error_no_memory(err);
    if (ok) {
        size_t count = 0;
        for (size_t i = 0; i < lists->count; i++) {
            const struct listed *listed = map_at(lists, i);
            if (owner == NULL || strcmp(listed->owner, wanted) == 0)
                entries[count++] = (struct list_entry){ listed->owner, listed->sender, listed->kind,
                                                        listed->unauthenticated };
        }
        qsort(entries, count, sizeof *entries, by_owner_and_sender);
        for (size_t i = 0; i < count; i++)
            each(context, &entries[i]);
    }
    pthread_rwlock_unlock(&filter->rules);
    free(entries);
    return ok;
}
