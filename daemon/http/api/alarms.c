/* Alarms about logins that have sent spam. */
#include "daemon/http/api/handlers.h"
#include "filter/outgoing.h"
#include "report/pager.h"

bool handle_alarms(struct request *request, struct error *err)
{
    struct pager pager;
    alarm_list alarms = { 0 };
    if (!pager_open_keyed(&pager, request_page(request), err))
        return false;
    bool listed = filter_alarms(request->filter, &alarms, err);
    for (size_t i = 0; i < alarms.count; i++) {
        const struct alarm *alarm = &alarms.items[i];
        if (!pager_wants(&pager, alarm->login))
            continue;
        enum outgoing_policy restraint = filter_restraint(request->filter, alarm->login);
        pager_add(&pager,
                  json_pack("{s:o, s:o, s:s}", "login", report_text(alarm->login), "raised",
                            report_time(alarm->raised), "action",
                            restraint == OUTGOING_OFF ? "accept" : outgoing_names[restraint]));
    }
    array_free(&alarms);
    return reply_report(request, pager_close(&pager, listed, err), err);
}

bool handle_alarm_clear(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    return filter_clear_alarm(request->filter, request_text(request, PARAM_USER), user, err) &&
           reply_json(request, json_pack("{s:o}", "cleared", report_text(user)), err);
}
