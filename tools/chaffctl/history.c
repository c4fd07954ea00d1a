#include <time.h>

#include "tools/chaffctl/commands.h"

static void show_scans(const struct call *call, const json_t *scans)
{
    if (json_array_size(scans) == 0) {
        say("No scan in the history matches.");
        return;
    }
    struct table table;
    table_start(&table, "Time|Id|Verdict|>Probability|~To|~From|~Subject");
    const json_t *scan;
    FOR_EACH (scan, scans) {
        size_t recipients = json_array_size(field(scan, "recipients"));
        table_fields(&table, scan, "time:time|id:faint|verdict:verdict|probability:probability");
        if (recipients > 1 && !call_has(call, "user"))
            table_cell(&table, "%zu recipients", recipients);
        else
            table_fields(&table, scan, "user:user");
        table_fields(&table, scan, "sender|subject");
    }
    table_print(&table);
}

/* The local midnight that starts the day of `time`, or a later day. */
static int64_t midnight(int64_t time, int days_later)
{
    struct tm local = { 0 };
    localtime_r(&(time_t){ time }, &local);
    return mktime(&(struct tm){ .tm_year = local.tm_year,
                                .tm_mon = local.tm_mon,
                                .tm_mday = local.tm_mday + days_later,
                                .tm_isdst = -1 });
}

static bool run_history(struct call *call, struct error *err)
{
    int64_t day = 0, limit = DEFAULT_ROWS;
    struct period period;
    if (!call_period(call, &period, err) || !call_time(call, "day", &day, err) ||
        !call_int(call, "limit", 0, INT64_MAX, &limit, err))
        return false;
    if (call_has(call, "day")) {
        if (call_has(call, "since") || call_has(call, "until"))
            return call_usage(call, err, "--day does not go with --since or --until");
        period = (struct period){ midnight(day, 0), midnight(day, 1) };
    }
    struct request request = request_to("GET", "/v1/history");
    request_option(&request, call, "user");
    request_option(&request, call, "sender");
    request_option(&request, call, "verdict");
    request_param(&request, "q", call_option(call, "search"));
    request_param(&request, "queue_id", call_option(call, "queue-id"));
    request_param(&request, "message_id", call_option(call, "message-id"));
    request_period(&request, period);
    return client_show_list(call, &request, limit, show_scans, err);
}

const struct command history_command = {
    .name = "history",
    .summary = "Search recent mail, newest first",
    .details = WHEN_HELP,
    .example = "chaffctl history --user ann@example.org --day 2026-12-24",
    .options =
        OPTIONS({ "user", "ADDRESS", .help = "mail to this recipient" },
                { "sender", "TEXT", .help = "a part of the sender" },
                { "search", "TEXT", .help = "words of the sender, their name or the subject" },
                { "verdict", "ham|unsure|spam", .help = "mail with this verdict" },
                { "day", "WHEN", .help = "the whole of that day" }, PERIOD_OPTIONS,
                { "queue-id", "ID", .help = "the MTA's queue id" },
                { "message-id", "ID", .help = "the Message-ID header" }, LIMIT_OPTION),
    .run = run_history,
};
