/* Allow and block lists. */
#include "daemon/http/api/handlers.h"
#include "mail/domain.h"
#include "report/pager.h"

/* A user owns only their own list. For the admin, "@domain" and "" are owners too. */
static bool read_owner(const struct request *request, char owner[USER_SIZE], struct error *err)
{
    const char *name = request_text(request, PARAM_OWNER);
    if (name == NULL || (name[0] != '@' && !request_is_admin(request)))
        return filter_acts_for(request->filter, &request->caller, name, owner, err);
    if (!request_is_admin(request))
        return error_set(err, ERROR_DENIED, "only the admin keeps a domain's list");
    return snprintf(owner, USER_SIZE, "%s", name) < USER_SIZE ||
           error_set(err, ERROR_INVALID, "owner: longer than %d bytes", USER_SIZE - 1);
}

struct listing {
    struct pager pager;
    const char *text;          /* that the sender or the owner must hold */
    char normal[ADDRESS_SIZE]; /* the same as a sender would be stored, if it is one */
};

static void list_entry(void *context, const struct list_entry *entry)
{
    struct listing *listing = context;
    if (strcasestr(entry->sender, listing->text) == NULL &&
        strcasestr(entry->owner, listing->text) == NULL &&
        (listing->normal[0] == '\0' || strstr(entry->sender, listing->normal) == NULL))
        return;
    /* The separator sorts before any byte of a name. */
    char key[PAGER_KEY_SIZE];
    snprintf(key, sizeof key, "%s\1%s", entry->owner, entry->sender);
    if (pager_wants(&listing->pager, key))
        pager_add(&listing->pager, report_list_entry(entry));
}

bool handle_lists(struct request *request, struct error *err)
{
    char owner[USER_SIZE];
    bool everyone = request_is_admin(request) && !params_has(&request->params, PARAM_OWNER);
    const char *text = request_text(request, PARAM_SEARCH);
    struct listing listing = { .text = text != NULL ? text : "" };
    if (!address_normalize(span_of(listing.text), listing.normal))
        listing.normal[0] = '\0';
    if (!read_owner(request, owner, err) ||
        !pager_open_keyed(&listing.pager, request_page(request), err))
        return false;
    bool listed = filter_lists(request->filter, everyone ? NULL : owner, list_entry, &listing, err);
    return reply_report(request, pager_close(&listing.pager, listed, err), err);
}

bool handle_list_add(struct request *request, struct error *err)
{
    char owner[USER_SIZE];
    struct list_entry entry = {
        .owner = owner,
        .sender = request_text(request, PARAM_SENDER),
        .kind = (enum list_kind)request_number(request, PARAM_LIST_KIND),
        .unauthenticated = request_number(request, PARAM_UNAUTHENTICATED),
    };
    char sender[USER_SIZE];
    enum list_kind replaced;
    struct added_entry added = { .entry = entry };
    added.entry.sender = sender;
    if (!read_owner(request, owner, err) || !list_parse_sender(entry.sender, sender, err) ||
        !filter_list_kind(request->filter, owner, sender, &replaced, err) ||
        !(request_number(request, PARAM_DRY_RUN) ||
          filter_list_add(request->filter, &entry, &added, err)))
        return false;
    bool suffix = strchr(sender, '@') == NULL && domain_is_public_suffix(sender);
    json_t *effect = json_pack("{s:s?, s:b}", "replaces",
                               replaced < LIST_KIND_COUNT ? list_kind_names[replaced] : NULL,
                               "public_suffix", suffix);
    return reply_json(request, report_merge(report_added_entry(&added), effect), err);
}

bool handle_list_remove(struct request *request, struct error *err)
{
    char owner[USER_SIZE];
    const char *sender = request_text(request, PARAM_SENDER);
    return read_owner(request, owner, err) &&
           filter_list_remove(request->filter, owner, sender, err) &&
           reply_json(request, json_pack("{s:o}", "removed", report_text(sender)), err);
}
