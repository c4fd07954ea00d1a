#include "accounts/lists.h"

#include <stdlib.h>

#include "base/text.h"
#include "mail/route.h"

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

bool list_owner_looks_like_domain(const char *text)
{
    char domain[DOMAIN_SIZE];
    return text != NULL && strchr(text, '@') == NULL && domain_normalize(span_of(text), domain) &&
           strchr(domain, '.') != NULL && domain_has_known_end(domain);
}

/* Takes off what people write around an address or a domain. Says if that marked it as a domain. */
static bool strip_sender(struct span *text)
{
    static const char *const prefixes[] = { "*@", "*.", "@", "." };
    *text = span_trim(*text);
    if (span_ends(*text, ">") &&
        span_find(*text, '<') + span_after_last(*text, '<').len + 1 == text->len) {
        *text = span_after_last(*text, '<');
        *text = span_trim(span_cut(text, '>'));
    }
    if (span_starts_fold(*text, "mailto:"))
        span_cut(text, ':');
    size_t len = text->len;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (span_starts(*text, prefixes[i]))
            span_take(text, strlen(prefixes[i]));
    return text->len < len;
}

/* Many names of firms are top-level domains too, so most need their dot. */
static bool is_plainly_top_level(const char *label)
{
    static const char *const common[] = { "com", "net", "org" };
    return strlen(label) == 2 || text_choice(span_of(label), common, COUNT_OF(common)) >= 0;
}

bool list_parse_sender(const char *text, char sender[USER_SIZE], struct error *err)
{
    struct span rest = span_of(text);
    char shown[USER_SIZE];
    bool marked = strip_sender(&rest), valid = address_normalize(rest, sender);
    struct span local = span_of(sender), domain = span_after_last(local, '@');
    local.len -= domain.len + (domain.len < local.len);
    text_copy_printable(shown, sizeof shown, span_of(sender));
    if (span_has(rest, "://") || span_has(domain, "/"))
        return error_set(err, ERROR_INVALID, "\"%s\" is a URL; give a domain, such as shop.example",
                         text);
    if (!valid || strcmp(shown, sender) != 0 || strcspn(sender, " *?,;<>@") < local.len)
        return error_set(err, ERROR_INVALID, "\"%s\" is neither an address nor a domain", text);
    if (!span_has(rest, "@") && strchr(sender, '.') == NULL &&
        !(domain_has_known_end(sender) && (marked || is_plainly_top_level(sender))))
        return error_set(
            err, ERROR_INVALID,
            "\"%s\" is only a name; give an address, a domain such as shop.example, or "
            "a top-level domain with its dot, such as .xyz",
            text);
    return true;
}

bool list_has_origin(const char *origins, const char *origin)
{
    for (struct span rest = span_of(origins); rest.len > 0;)
        if (span_is(span_cut(&rest, ' '), origin[0] != '\0' ? origin : NO_ORIGIN))
            return true;
    return false;
}

json_t *list_entry_data(const struct list_entry *entry, bool remove)
{
    if (remove)
        return json_pack("{ss}", "sender", entry->sender);
    return json_pack("{ss ss sb ss}", "sender", entry->sender, "kind", list_kind_names[entry->kind],
                     "unauthenticated", entry->unauthenticated, "origins", entry->origins);
}

bool list_apply(struct map *list, const struct entry *entry, const json_t *data)
{
    char sender[ADDRESS_SIZE]; /* older entries have domains in Unicode */
    address_normalize(span_of(entry_text(data, "sender")), sender);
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
    if (asprintf(&texts, "%s%c%s%c%s", entry->user, '\0', sender, '\0',
                 entry_text(data, "origins")) < 0)
        return false;
    if ((item = map_put(list, &key)) == NULL) {
        free(texts);
        return false;
    }
    item->texts = texts;
    item->entry = (struct list_entry){ texts,
                                       texts + strlen(texts) + 1,
                                       (enum list_kind)kind,
                                       entry_flag(data, "unauthenticated"),
                                       texts + strlen(texts) + strlen(sender) + 2,
                                       entry->seq };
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

bool list_sender_covers(const char *sender, const char *address)
{
    while (address != NULL && strcmp(address, sender) != 0)
        address = widen(address);
    return address != NULL;
}

/* A later spam report shows that an origin of the entry may have been a forger's. */
static bool is_proven(const struct list_entry *entry, const struct list_query *query)
{
    return entry->unauthenticated || query->proof >= PROOF_FAMILIAR ||
           (query->proof == PROOF_CLAIMED && !query->shared_origin &&
            query->junked_at <= entry->made_at &&
            list_has_origin(entry->origins, query->sender->origin));
}

/* Without `unproven`, only block entries apply. */
static const struct list_entry *match_address(const struct map *list, struct span address,
                                              const struct list_query *query,
                                              const struct list_entry **unproven)
{
    char normal[ADDRESS_SIZE];
    address_normalize(address, normal);
    for (const char *sender = normal; sender != NULL; sender = widen(sender)) {
        const struct list_entry *entry = list_find(list, sender);
        if (entry != NULL &&
            (entry->kind == LIST_BLOCK || (unproven != NULL && is_proven(entry, query))))
            return entry;
        if (unproven != NULL && *unproven == NULL)
            *unproven = entry;
    }
    return NULL;
}

const struct list_entry *list_match(const struct map *list, const struct list_query *query,
                                    const struct list_entry **unproven)
{
    const struct span *field = query->sample->field;
    const struct list_entry *entry = NULL;
    if (list->count == 0)
        return NULL;
    /* A further author is blocked even behind an allowed one, since a client may show either. */
    for (struct span rest = field[SAMPLE_OTHER_FROM]; entry == NULL && rest.len > 0;)
        entry = match_address(list, span_cut(&rest, '\n'), query, NULL);
    if (entry == NULL)
        entry = match_address(list, field[SAMPLE_FROM], query, unproven);
    return entry != NULL ? entry
                         : match_address(list, route_return_path(query->sample), query, NULL);
}
