#include "eval/tune.h"
#include "tools/chaffctl/commands.h"

static void show_rate(const char *what, const json_t *rate)
{
    say("  %s: %.2f%% (%.2f%% to %.2f%%)", what, 100 * field_number(rate, "value"),
        100 * field_number(rate, "low"), 100 * field_number(rate, "high"));
}

static void show_tuning(const struct call *call, const json_t *tuning)
{
    (void)call;
    double one_in = 1 / field_number(tuning, "false_positives");
    long long ham = field_int(tuning, "ham"), spam = field_int(tuning, "spam");
    if (!field_flag(tuning, "enough")) {
        say("Too little mail to tune for 1 false positive in %.0f.", one_in);
        say("That takes %lld imported ham and some spam; there are %lld and %lld.",
            field_int(tuning, "needed_ham"), ham, spam);
        say("Import more mail, or ask for a higher rate.");
        return;
    }
    say("For 1 false positive in %.0f, by %lld imported ham and %lld spam (95%% intervals):",
        one_in, ham, spam);
    say("  threshold: %.15g (%.15g to %.15g)", field_number(tuning, "threshold.value"),
        field_number(tuning, "threshold.low"), field_number(tuning, "threshold.high"));
    show_rate("ham called spam", field(tuning, "ham_flagged"));
    show_rate("spam missed", field(tuning, "spam_missed"));
    say("To use it, set policy.spam = %.15g and reload chaffd. It is now %.15g.",
        field_number(tuning, "threshold.value"), field_number(tuning, "current_threshold"));
}

static bool run_tune(struct call *call, struct error *err)
{
    const char *rate_text = call_option(call, "false-positives");
    double rate;
    if (rate_text != NULL && !tune_parse_rate(span_of(rate_text), &rate, err))
        return call_misused(call);
    struct request request = request_to("GET", "/v1/tune");
    request_param(&request, "false_positives", rate_text);
    return client_show(call, &request, show_tuning, err);
}

const struct command tune_command = {
    .name = "tune",
    .summary = "Derive a spam threshold from the site's imported mail",
    .details = "It goes by the score that each imported message had before it was learned, and\n"
               "changes nothing. A rate of 1 in N takes about 3.7 N imported ham.",
    .example = "chaffctl tune --false-positives 1/1000",
    .options = OPTIONS(
        { "false-positives", "RATE", .help = "ham that may be called spam (default: 1/1000)" }),
    .run = run_tune,
};
