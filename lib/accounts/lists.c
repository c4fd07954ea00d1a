#include "accounts/lists.h"

#include <stdlib.h>

#include "base/text.h"

const char *const list_kind_names[] = { "allow", "block" };

bool list_parse_owner(const struct addresses *addresses, const char *text, char owner[USER_SIZE],
                      struct error *err)
{
    if (text == NULL || text[0] != '@')
        return addresses_resolve(addresses, text, owner, err);
    return addresses_fold(addresses, span_of(text), owner, err) &&
           ((owner[1] != '\0' && strpbrk(owner + 1, "@ ") == NULL) ||
            error_set(err, ERROR_INVALID, "\"%s\" is not a domain", owner));
}

bool list_parse_sender(const struct addresses *addresses, const char *text, char sender[USER_SIZE],
                       struct error *err)
{
    /* People write a domain in all these ways. */
    static const char *const prefixes[] = { "*@", "*.", "@", "." };
    struct span rest = span_trim(span_of(text));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts_fold(rest, prefixes[i]))
            span_take(&rest, strlen(prefixes[i]));
    if (!addresses_fold(addresses, rest, sender, err))
        return false;
    const char *at = strchr(sender, '@');
    if (strpbrk(sender, " *?,;<>") != NULL ||
        (at != NULL && (at == sender || at[1] == '\0' || strchr(at + 1, '@') != NULL)))
        return error_set(err, ERROR_INVALID, "\"%s\" is neither an address nor a domain", sender);
    return true;
}

json_t *list_entry_data(const struct list_entry *entry, bool remove)
{
    if (remove)
        return json_pack("{ss}", "sender", entry->sender);
    return json_pack("{ss ss sb}", "sender", entry->sender, "kind", list_kind_names[entry->kind],
                     "unauthenticated", entry->unauthenticated);
}

bool list_apply(struct map *list, const struct entry *entry, const json_t *data)
{
    const char *sender = entry_text(data, "sender");
    struct digest key = name_key(sender, "");
    struct list_item *item = map_get(list, &key);
    if (item != NULL) {
        free(item->texts);
        map_remove(list, &key);
    }
    int kind = text_choice(span_of(entry_text(data, "kind")), list_kind_names, LIST_KIND_COUNT);
    if (kind < 0)
        return true;

    char *texts;
    if (asprintf(&texts, "%s%c%s", entry->user, '\0', sender) < 0)
        return false;
    if ((item = map_put(list, &key)) == NULL) {
        free(texts);
        return false;
    }
    item->texts = texts;
    item->entry = (struct list_entry){ texts, texts + strlen(texts) + 1, (enum list_kind)kind,
                                       entry_flag(data, "unauthenticated") };
    return true;
}

void list_free(struct map *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(((struct list_item *)map_at(list, i))->texts);
    map_free(list);
}

const struct list_entry *list_find(const struct map *list, const char *sender)
{
    struct digest key = name_key(sender, "");
    const struct list_item *item = map_get(list, &key);
    return item != NULL ? &item->entry : NULL;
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

static const struct list_entry *match_sender(const struct map *list, struct span address,
                                             enum allowing allowing)
{
    /* Of an overlong address, the end still holds the domain. */
    char folded[USER_SIZE];
    size_t skip = address.len < USER_SIZE ? 0 : address.len - (USER_SIZE - 1);
    for (size_t i = skip; i <= address.len; i++)
        folded[i - skip] = ascii_lower(address.data[i]);

    for (const char *sender = folded; sender != NULL; sender = widen(sender)) {
        const struct list_entry *entry = list_find(list, sender);
        if (entry != NULL && (entry->kind == LIST_BLOCK || allowing == ALLOW_ALL ||
                              (allowing == ALLOW_UNAUTHENTICATED && entry->unauthenticated)))
            return entry;
    }
    return NULL;
}

const struct list_entry *list_match(const struct map *list, const struct sample *sample)
{
    if (list->count == 0)
        return NULL;
    const struct list_entry *entry =
        match_sender(list, sample->field[SAMPLE_FROM],
                     sample->flags & SAMPLE_AUTHENTICATED ? ALLOW_ALL : ALLOW_UNAUTHENTICATED);
    return entry != NULL ? entry : match_sender(list, sample->field[SAMPLE_MAIL_FROM], ALLOW_NONE);
}
