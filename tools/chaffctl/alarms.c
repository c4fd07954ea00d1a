/* Alarms about logins that have sent spam. */
#include "tools/chaffctl/commands.h"

static void show_alarms(const struct call *call, const json_t *alarms)
{
    (void)call;
    if (json_array_size(alarms) == 0)
        say("No login has an alarm.");
    else
        table_show(alarms, "Login|Since|Its mail", "login|raised:time|action");
}

static bool run_list(struct call *call, struct error *err)
{
    struct request request = request_to("GET", "/v1/alarms");
    return client_show_list(call, &request, 0, show_alarms, err);
}

const struct command alarm_list_command = {
    .name = "alarm list",
    .summary = "List the logins that have sent a burst of spam to strangers",
    .details = "The setting policy.outgoing says whether their mail is accepted, held or deferred.",
    .example = "chaffctl alarm list",
    .run = run_list,
};

static void show_cleared(const struct call *call, const json_t *answer)
{
    (void)call;
    say("Cleared the alarm for %s. Any mail that was held stays in the MTA's hold queue.",
        field_text(answer, "cleared"));
}

static bool run_clear(struct call *call, struct error *err)
{
    struct request request = request_to("DELETE", "/v1/alarms");
    request_step(&request, call->operands[0]);
    return client_show(call, &request, show_cleared, err);
}

const struct command alarm_clear_command = {
    .name = "alarm clear",
    .operands = "LOGIN",
    .summary = "End a login's alarm, so that it may send again",
    .details = "Change its password first. Another burst raises another alarm.",
    .example = "chaffctl alarm clear ann@example.org",
    .run = run_clear,
};
