/* Users: listing, settings, renaming and erasure. */
#include "daemon/dovecot/spool.h"
#include "daemon/http/api/handlers.h"
#include "filter/revise.h"
#include "report/pager.h"

bool handle_me(struct request *request, struct error *err)
{
    const struct caller *caller = &request->caller;
    json_t *answer = json_pack("{s:s, s:s, s:o}", "role", role_names[caller->role], "user",
                               caller->user, "expires", report_time(caller->expires));
    return reply_json(request, answer, err);
}

static void list_user(void *pager, const struct user_info *info)
{
    if (pager_wants(pager, info->user))
        pager_add(pager, report_user(info));
}

bool handle_users(struct request *request, struct error *err)
{
    struct pager pager;
    if (!pager_open_keyed(&pager, request_page(request), err))
        return false;
    bool listed = filter_users(request->filter, list_user, &pager, err);
    return reply_report(request, pager_close(&pager, listed, err), err);
}

static bool reply_user(struct request *request, const char *user, struct error *err)
{
    struct user_info info;
    filter_user(request->filter, user, &info);
    return reply_json(request, report_user(&info), err);
}

bool handle_user(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    return request_user(request, user, err) && reply_user(request, user, err);
}

bool handle_user_change(struct request *request, struct error *err)
{
    const struct params *params = &request->params;
    char user[USER_SIZE];
    if (!request_user(request, user, err))
        return false;
    const bool personal_only = request_number(request, PARAM_PERSONAL_ONLY);
    const struct user_change change = {
        params_has(params, PARAM_THRESHOLD) ? &params->of[PARAM_THRESHOLD].fraction : NULL,
        params_has(params, PARAM_PERSONAL_ONLY) ? &personal_only : NULL,
    };
    if (change.personal_only != NULL && !request_is_admin(request))
        return error_set(err, ERROR_DENIED, "only the admin sets personal_only");
    return filter_user_set(request->filter, user, &change, err) && reply_user(request, user, err);
}

bool handle_user_rename(struct request *request, struct error *err)
{
    char to[USER_SIZE];
    return filter_resolve(request->filter, request_text(request, PARAM_TO), to, err) &&
           filter_rename_user(request->filter, request_text(request, PARAM_USER), to, err) &&
           reply_user(request, to, err);
}

bool handle_user_erase(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    if (!filter_stored_user(request->filter, request_text(request, PARAM_USER), user, err) ||
        !spool_erase(request->server->spool, user, err) ||
        !filter_erase_user(request->filter, user, err))
        return false;
    json_t *answer = json_pack("{s:s, s:s}", "erased", user, "note",
                               "backups made before now still hold this user's data");
    return reply_json(request, answer, err);
}
