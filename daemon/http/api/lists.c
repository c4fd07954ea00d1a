/* Allow and block lists. */
#include "daemon/http/api/handlers.h"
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

static void list_entry(void *pager, const struct list_entry *entry)
{
    /* The separator sorts before any byte of a name. */
    char key[PAGER_KEY_SIZE];
    snprintf(key, sizeof key, "%s\1%s", entry->owner, entry->sender);
    if (pager_wants(pager, key))
        pager_add(pager, report_list_entry(entry));
}

bool handle_lists(struct request *request, struct error *err)
{
    char owner[USER_SIZE];
    bool everyone = request_is_admin(request) && !params_has(&request->params, PARAM_OWNER);
    struct pager pager;
    if (!read_owner(request, owner, err) || !pager_open_keyed(&pager, request_page(request), err))
        return false;
    bool listed = filter_lists(request->filter, everyone ? NULL : owner, list_entry, &pager, err);
    return reply_report(request, pager_close(&pager, listed, err), err);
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
    struct added_entry added;
    return read_owner(request, owner, err) &&
           filter_list_add(request->filter, &entry, &added, err) &&
           reply_json(request, report_added_entry(&added), err);
}

bool handle_list_remove(struct request *request, struct error *err)
{
    char owner[USER_SIZE];
    const char *sender = request_text(request, PARAM_SENDER);
    return read_owner(request, owner, err) &&
           filter_list_remove(request->filter, owner, sender, err) &&
           reply_json(request, json_pack("{s:o}", "removed", report_text(sender)), err);
}
