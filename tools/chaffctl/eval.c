#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "eval/summary.h"
#include "mailbox/index.h"
#include "mailbox/input.h"
#include "tools/chaffctl/commands.h"

#define DEFAULT_GRACE 300
#define NEW_SITE_REPORT_RATE 0.7
#define MAX_WAIT 1000000 /* messages */

struct listing {
    char *path;
    bool spam;
};

struct eval {
    struct config config;
    struct feedback_mode mode;
    int64_t held_out, first, warm_up;
    ARRAY_OF(struct listing) mail;
};

static atomic_int interruption; /* the handler may run on any thread */

static void note_interruption(int number)
{
    interruption = number;
}

/* The simulation's folder holds mail text, so it is removed before a signal takes effect. */
static void defer_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (signal(numbers[i], note_interruption) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

static void obey_signals(void)
{
    if (interruption != 0) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

static bool read_options(struct call *call, struct eval *eval, struct error *err)
{
    struct feedback_mode *mode = &eval->mode;
    int64_t seed = 1;
    struct span feedback = span_of(call_option(call, "feedback"));
    bool new_site = span_is(feedback, "new-site");
    eval->first = INT32_MAX;
    eval->warm_up = SUMMARY_WARM_UP;
    *mode = (struct feedback_mode){ .errors_only = new_site || span_is(feedback, "errors"),
                                    .new_site = new_site,
                                    .report_rate = new_site ? NEW_SITE_REPORT_RATE : 1,
                                    .grace = DEFAULT_GRACE };
    if (!call_int(call, "seed", 0, INT64_MAX, &seed, err) ||
        !call_double(call, "report-rate", 0, 1, &mode->report_rate, err) ||
        !call_double(call, "noise", 0, 1, &mode->noise, err) ||
        !call_double(call, "upstream", 0, 1, &mode->upstream, err) ||
        !call_int(call, "first", 1, INT32_MAX, &eval->first, err) ||
        !call_int(call, "warm-up", 0, INT32_MAX, &eval->warm_up, err) ||
        !call_int(call, "delay", 0, MAX_WAIT, &mode->delay, err) ||
        !call_int(call, "grace", 0, MAX_WAIT, &mode->grace, err) ||
        !call_int(call, "hold-out", 0, INT32_MAX, &eval->held_out, err))
        return false;
    mode->seed = (uint64_t)seed;
    if (mode->upstream > 0 && !new_site)
        return call_usage(call, err, "--upstream needs --feedback new-site");

    config_defaults(&eval->config);
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].spec->name, "set") == 0 &&
            !config_assign(&eval->config, call->options[i].value, err))
            return call_misused(call);
    return config_check(&eval->config, err) || call_misused(call);
}

static bool add_listing(void *context, const struct index_entry *entry, struct error *err)
{
    struct eval *eval = context;
    struct listing listing = { strdup(entry->path), entry->label == LABEL_SPAM };
    if (listing.path != NULL && array_add(&eval->mail, listing))
        return true;
    free(listing.path);
    return error_no_memory(err);
}

static void shuffle(struct eval *eval)
{
    struct listing *items = eval->mail.items;
    uint64_t random = ~eval->mode.seed;
    for (size_t left = eval->mail.count; left > 1; left--) {
        size_t pick = (size_t)(simulation_draw(&random) * (double)left);
        struct listing picked = items[pick];
        items[pick] = items[left - 1];
        items[left - 1] = picked;
    }
}

static size_t first_measured(const struct eval *eval)
{
    return eval->held_out > 0 ? eval->mail.count - (size_t)eval->held_out : 0;
}

static bool read_index(struct call *call, struct eval *eval, struct error *err)
{
    if (!index_read(call->operands[0], add_listing, eval, err))
        return false;
    if (call_has(call, "shuffle"))
        shuffle(eval);
    for (size_t i = (size_t)eval->first; i < eval->mail.count; i++)
        free(eval->mail.items[i].path);
    if (eval->mail.count > (size_t)eval->first)
        eval->mail.count = (size_t)eval->first;
    if ((size_t)eval->held_out > eval->mail.count)
        return call_usage(call, err, "--hold-out is more than the %zu messages of %s",
                          eval->mail.count, call->operands[0]);
    size_t classes[2] = { 0 };
    for (size_t i = first_measured(eval); i < eval->mail.count; i++)
        classes[eval->mail.items[i].spam]++;
    if (classes[0] == 0 || classes[1] == 0)
        return error_set(err, ERROR_INVALID,
                         "%s: measuring takes both classes, and there are %zu spam and %zu ham",
                         call->operands[0], classes[1], classes[0]);
    return true;
}

static bool simulate(const struct eval *eval, struct simulated *results,
                     struct simulation_counts *counts, struct error *err)
{
    struct buf message = { 0 };
    size_t delivered = eval->mail.count - (size_t)eval->held_out;
    defer_signals();
    struct simulation *simulation = simulation_open(&eval->config, &eval->mode, err);
    bool ok = simulation != NULL;
    for (size_t i = 0; ok && interruption == 0 && i < eval->mail.count; i++) {
        const struct listing *listing = &eval->mail.items[i];
        ok = mailbox_read_message(listing->path, &message, err) &&
             (i < delivered ? simulation_deliver : simulation_judge)(
                 simulation, buf_span(&message), listing->spam, &results[i], err);
    }
    if (ok)
        *counts = simulation_counts(simulation);
    simulation_close(simulation);
    buf_free(&message);
    obey_signals();
    return ok;
}

static bool write_file(const char *path, const struct buf *content, struct error *err)
{
    if (content->failed)
        return error_no_memory(err);
    FILE *file = fopen(path, "we");
    bool ok = file != NULL && fwrite(content->data, 1, content->len, file) == content->len;
    ok = (file == NULL || fclose(file) == 0) && ok;
    return ok || error_set(err, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
}

/* Those that --scores and --svg name. */
static bool write_files(const struct call *call, const struct scored *rows, size_t count,
                        struct error *err)
{
    const char *scores = call_option(call, "scores"), *svg = call_option(call, "svg");
    struct buf content = { 0 };
    for (size_t i = 0; scores != NULL && i < count; i++)
        buf_printf(&content, "%s %.17g\n", rows[i].spam ? "spam" : "ham", rows[i].score);
    bool ok = scores == NULL || write_file(scores, &content, err);
    buf_clear(&content);
    if (ok && svg != NULL)
        ok = curves_draw(&content, rows, count) ? write_file(svg, &content, err)
                                                : error_no_memory(err);
    buf_free(&content);
    return ok;
}

static void add_estimate(struct table *table, const char *name, int decimals,
                         const json_t *estimate)
{
    if (!json_is_number(field(estimate, "value")))
        return;
    table_cell(table, "%s", name);
    table_cell(table, "%.*f", decimals, field_number(estimate, "value"));
    if (json_is_number(field(estimate, "low")))
        table_cell(table, "%.*f to %.*f", decimals, field_number(estimate, "low"), decimals,
                   field_number(estimate, "high"));
    else
        table_cell(table, "-");
}

static void show_verdicts(const json_t *verdicts, const char *which)
{
    struct table table;
    if (field_int(verdicts, "messages") == 0)
        return;
    char headings[80];
    snprintf(headings, sizeof headings, "Verdicts on %lld %s|>Value|95%% interval",
             field_int(verdicts, "messages"), which);
    putchar('\n');
    table_start(&table, headings);
    add_estimate(&table, "% of ham called spam", 2, field(verdicts, "ham_flagged"));
    add_estimate(&table, "% of spam let through", 2, field(verdicts, "spam_missed"));
    table_cell(&table, "expected calibration error");
    table_cell(&table, "%.4f", field_number(verdicts, "calibration_error"));
    table_cell(&table, "-");
    table_print(&table);
}

static void show_summary(const struct call *call, const json_t *summary)
{
    (void)call;
    say("Judged %lld messages: %lld spam, %lld ham.", field_int(summary, "messages"),
        field_int(summary, "spam"), field_int(summary, "ham"));
    say("Learned %lld from feedback and %lld by inference, into %lld features.",
        field_int(summary, "taught"), field_int(summary, "silence"),
        field_int(summary, "features"));
    putchar('\n');
    struct table table;
    table_start(&table, "Ranking|>Value|95% interval");
    add_estimate(&table, "(1-ROCA)%", 4, field(summary, "roca_error"));
    add_estimate(&table, "  naive Bayes alone", 4, field(summary, "members.bayes"));
    add_estimate(&table, "  perceptron alone", 4, field(summary, "members.perceptron"));
    add_estimate(&table, "% of spam missed at 0.1% false positives", 2,
                 field(summary, "spam_missed_at.one_in_1000"));
    add_estimate(&table, "% of spam missed at 1% false positives", 2,
                 field(summary, "spam_missed_at.one_in_100"));
    table_print(&table);
    show_verdicts(field(summary, "verdicts"), "messages, the last ones");
    show_verdicts(field(summary, "new_senders"), "of them from new senders");
}

static bool show_results(const struct call *call, const struct simulated *results, size_t count,
                         size_t warm_up, struct simulation_counts counts, struct error *err)
{
    struct scored *rows = summary_scores(results, count);
    bool ok = rows != NULL ? write_files(call, rows, count, err) : error_no_memory(err);
    free(rows);
    if (!ok)
        return false;
    json_t *summary = summary_make(results, count, warm_up);
    json_t *learned =
        json_pack("{sI sI sI}", "taught", (json_int_t)counts.taught, "silence",
                  (json_int_t)counts.silence, "features", (json_int_t)counts.features);
    if (json_object_update_new(summary, learned) != 0) {
        json_decref(summary);
        return error_no_memory(err);
    }
    return show_json(call, summary, show_summary, err);
}

static bool evaluate(const struct call *call, const struct eval *eval, struct error *err)
{
    struct simulated *results = calloc(eval->mail.count + 1, sizeof *results);
    if (results == NULL)
        return error_no_memory(err);
    struct simulation_counts counts;
    size_t first = first_measured(eval);
    bool ok = simulate(eval, results, &counts, err) &&
              show_results(call, results + first, eval->mail.count - first,
                           eval->held_out > 0 ? 0 : (size_t)eval->warm_up, counts, err);
    free(results);
    return ok;
}

static bool run_eval(struct call *call, struct error *err)
{
    struct eval eval = { 0 };
    bool ok = read_options(call, &eval, err) && read_index(call, &eval, err) &&
              evaluate(call, &eval, err);
    for (size_t i = 0; i < eval.mail.count; i++)
        free(eval.mail.items[i].path);
    array_free(&eval.mail);
    return ok;
}

const struct command eval_command = {
    .name = "eval",
    .operands = "INDEX",
    .summary = "Measure accuracy on labelled mail",
    .details =
        "INDEX has a line `spam PATH` or `ham PATH` for each message. A new filter in a\n"
        "temporary folder judges each one, and then gets feedback on it. It needs no\n"
        "daemon, and touches no daemon's state.\n\n"
        "With --feedback errors, the first 200 messages are taught in full. From then on\n"
        "one mailbox reports wrong verdicts, and the filter learns from its silence.\n\n"
        "With --feedback new-site, nothing is taught first. The mail goes to 300 mailboxes,\n"
        "of which a third rescue their ham and junk 70% of the spam that they get.\n\n"
        "(1-ROCA)% is how often a ham outscores a spam. Lower is better.",
    .example = "chaffctl eval corpus/index --feedback errors --report-rate 0.1",
    .options = OPTIONS(
        { "feedback", "all|errors|new-site", .help = "which labels are given (default: all)" },
        { "report-rate", "R", .help = "the share of them that is given at all (default: 1)" },
        { "delay", "N", .help = "give feedback N messages late (default: 0)" },
        { "noise", "P", .help = "the share of messages that get the wrong label (default: 0)" },
        { "grace", "N", .help = "silence teaches after N messages; 0 is never (default: 300)" },
        { "upstream", "R", .help = "at a new site, an earlier filter flags this share of spam" },
        { "first", "N", .help = "use only the first N messages" },
        { "warm-up", "N", .help = "measure verdicts after N messages (default: 500)" },
        { "seed", "N", .help = "for hash keys and every random choice (default: 1)" },
        { "shuffle", .help = "take the messages in random order" },
        { "hold-out", "N", .help = "never learn the last N messages, and measure only them" },
        { "set", "SECTION.KEY=VALUE", .help = "a setting of chaffd.conf", .repeats = true },
        { "scores", "FILE", .help = "write each message's true label and score" },
        { "svg", "FILE", .help = "draw the ROC and learning curves" }),
    .run = run_eval,
};
