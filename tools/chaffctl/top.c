#include "report/report.h"
#include "tools/chaffctl/commands.h"

static void show_top(const struct call *call, const json_t *top)
{
    (void)call;
    say("By %s, over %lld spam and %lld ham:", field_text(top, "by"),
        field_int(top, "messages.spam"), field_int(top, "messages.ham"));
    struct table table;
    table_start(&table, ">Value|Leans|>In spam|>In ham|Feature");
    const json_t *item;
    FOR_EACH (item, field(top, "items")) {
        table_cell(&table, "%.3f", field_number(item, "value"));
        table_fields(&table, item, "leans:verdict|spam:int|ham:int|name");
    }
    table_print(&table);
}

static bool run_top(struct call *call, struct error *err)
{
    int64_t limit = 0;
    if (!call_int(call, "limit", 1, REPORT_MAX_PAGE, &limit, err))
        return false;
    struct request request = request_to("GET", "/v1/top");
    request_option(&request, call, "by");
    request_option(&request, call, "limit");
    return client_show(call, &request, show_top, err);
}

const struct command top_command = {
    .name = "top",
    .summary = "List the features that best tell spam from ham",
    .details = "They quote everyone's mail, so this is for the admin only.",
    .example = "chaffctl top --by gain --limit 20",
    .options = OPTIONS({ "by", "chi2|gain|mi",
                         .help = "chi-square (default), information gain or mutual information" },
                       { "limit", "N", .help = "how many (default: 30)" }),
    .run = run_top,
};
