#include <string.h>

#include "base/verdict.h"
#include "mail/attachments/helper.h"
#include "tools/chaffctl/commands.h"

#define DEFAULT_DAYS 14
#define MAX_DAYS 366

static const char *const day_counts[] = { "ham",     "unsure",          "spam",
                                          "reports", "false_positives", "misses" };

static void add_attachments(struct table *table, const json_t *counts)
{
    struct buf line = { 0 };
    for (size_t i = 0; i < EXTRACTION_COUNT; i++) {
        long long count = field_int(counts, extraction_names[i]);
        if (count > 0)
            buf_printf(&line, "%s%s %lld", line.len > 0 ? ", " : "", extraction_names[i], count);
    }
    if (line.len > 0)
        table_fact(table, "Attached documents", "%s", buf_text(&line));
    buf_free(&line);
}

static void add_site_facts(struct table *table, const json_t *stats)
{
    table_fact(table, "From silence", "%lld", field_int(stats, "training.inferred.silence"));
    if (field_int(stats, "training.inferred.upstream") > 0)
        table_fact(table, "From the earlier filter", "%lld",
                   field_int(stats, "training.inferred.upstream"));
    if (field_int(stats, "training.inferred.trap") > 0)
        table_fact(table, "From traps", "%lld", field_int(stats, "training.inferred.trap"));
    table_fact(table, "Users", "%lld", field_int(stats, "users"));
    table_fact(table, "Model", "%lld features, %s%s", field_int(stats, "model.features"),
               show_size(field_int(stats, "model.bytes")).text,
               field_flag(stats, "rebuilding") ? ", being rebuilt" : "");
    table_fact(table, "Database", "%s, of which history %s; log %s; %s free",
               show_size(field_int(stats, "database.bytes")).text,
               show_size(field_int(stats, "database.history_bytes")).text,
               show_size(field_int(stats, "database.wal_bytes")).text,
               show_size(field_int(stats, "database.free_disk_bytes")).text);
    if (field_int(stats, "latency.count") > 0)
        table_fact(table, "Scan latency", "median %.1f ms, 95%% %.1f ms, 99%% %.1f ms",
                   1000 * field_number(stats, "latency.p50"),
                   1000 * field_number(stats, "latency.p95"),
                   1000 * field_number(stats, "latency.p99"));
    else
        table_fact(table, "Scan latency", "no scan since the start");
    add_attachments(table, field(stats, "attachments"));
    if (field_int(stats, "outgoing.ham") + field_int(stats, "outgoing.spam") > 0)
        table_fact(table, "Outgoing", "%lld spam, %lld other since the start",
                   field_int(stats, "outgoing.spam"), field_int(stats, "outgoing.ham"));
    if (field_int(stats, "spool.waiting") > 0)
        table_fact(table, "Spool", "%lld reports wait", field_int(stats, "spool.waiting"));
    if (field_flag(stats, "shadow"))
        table_fact(table, "Mode", "shadow: mail is judged, and left as it is");
}

static void show_facts(const json_t *stats)
{
    struct table table;
    table_start(&table, "|");
    table_fact(&table, "Scanned", "%lld", field_int(stats, "scanned"));
    table_fact(&table, "Learned", "%lld spam, %lld ham", field_int(stats, "learned.spam"),
               field_int(stats, "learned.ham"));
    table_fact(&table, "Last feedback", "%s", show_age(field_text(stats, "last_feedback")).text);
    if (field_int(stats, "second_look.campaigns") > 0)
        table_fact(&table, "Misfiled",
                   "%lld spam in the Inbox, %lld wanted in Junk; see chaffctl sweep --dry-run",
                   field_int(stats, "second_look.spam"), field_int(stats, "second_look.ham"));
    if (field(stats, "model") != NULL)
        add_site_facts(&table, stats);
    table_print(&table);
}

static long long sum_of(const json_t *day, size_t counts)
{
    long long sum = 0;
    for (size_t i = 0; i < counts; i++)
        sum += field_int(day, day_counts[i]);
    return sum;
}

static void add_day(struct table *table, enum style style, const char *name, const json_t *day)
{
    table_styled(table, style, "%s", name);
    table_styled(table, style, "%lld", sum_of(day, VERDICT_COUNT));
    for (size_t i = 0; i < COUNT_OF(day_counts); i++)
        table_styled(table, style, "%lld", field_int(day, day_counts[i]));
}

static void show_days(const json_t *stats)
{
    const json_t *period = field(stats, "period"), *day;
    if (sum_of(period, COUNT_OF(day_counts)) == 0)
        return;
    say_heading("Traffic and reported errors");
    struct table table;
    table_start(&table, "Day (UTC)|>Scanned|>Ham|>Unsure|>Spam|>Reports|>False positives|>Misses");
    bool begun = false;
    FOR_EACH (day, field(stats, "days")) {
        begun |= sum_of(day, COUNT_OF(day_counts)) > 0;
        if (begun)
            add_day(&table, STYLE_PLAIN, field_text(day, "day"), day);
    }
    add_day(&table, STYLE_HEADING, "Total", period);
    table_print(&table);
    if (!field_flag(period, "complete"))
        say("There was too much to count it all, so the earliest days fall short.");
}

/* An untrained site gets a warning instead. */
static void show_training(const json_t *training)
{
    if (strcmp(field_text(training, "stage"), "young") != 0)
        return;
    say_heading("Training");
    say("%s", field_text(training, "text"));
    say("%s", field_text(training, "advice"));
}

static void add_difference(struct table *table, const char *name, const json_t *difference)
{
    table_cell(table, "%s", name);
    table_cell(table, "%lld", field_int(difference, "scans"));
    table_cell(table, "%lld", field_int(difference, "reported_spam"));
    table_cell(table, "%lld", field_int(difference, "reported_ham"));
}

static void show_comparison(const json_t *upstream)
{
    long long agreed = field_int(upstream, "both") + field_int(upstream, "neither");
    long long all = agreed + field_int(upstream, "only_chaffd.scans") +
                    field_int(upstream, "only_upstream.scans");
    if (all == 0)
        return;
    say_heading("Beside the earlier filter");
    say("They agreed on %lld of %lld messages (%.1f%%). Both called %lld spam.", agreed, all,
        100.0 * (double)agreed / (double)all, field_int(upstream, "both"));
    struct table table;
    table_start(&table, "Called spam by|>Messages|>Reported as spam|>Reported as ham");
    add_difference(&table, "chaffd alone", field(upstream, "only_chaffd"));
    add_difference(&table, "the other alone", field(upstream, "only_upstream"));
    table_print(&table);
}

static void show_stats(const struct call *call, const json_t *stats)
{
    show_facts(stats);
    show_training(field(stats, "training"));
    show_days(stats);
    show_comparison(field(stats, "upstream"));
    if (json_array_size(field(stats, "feedback_by_user")) > 0) {
        say_heading("Feedback by user");
        show_users(call, field(stats, "feedback_by_user"));
    }
    if (json_array_size(field(stats, "nodes")) > 0) {
        say_heading("Nodes");
        table_show(field(stats, "nodes"), "Name|>Position|>Lag|Last seen",
                   "name|position:int|lag:int|seen:age");
    }
    if (json_array_size(field(stats, "warnings")) > 0)
        say_heading("Warnings");
    const json_t *warning;
    FOR_EACH (warning, field(stats, "warnings")) {
        say_part(STYLE_WARNING, "%s", field_text(warning, "text"));
        putchar('\n');
        say("  %s", field_text(warning, "fix"));
    }
}

static bool run_stats(struct call *call, struct error *err)
{
    int64_t days = DEFAULT_DAYS;
    if (!call_int(call, "days", 1, MAX_DAYS, &days, err))
        return false;
    struct request request = request_to("GET", "/v1/stats");
    request_option(&request, call, "user");
    request_param_int(&request, "days", days);
    return client_show(call, &request, show_stats, err);
}

const struct command stats_command = {
    .name = "stats",
    .summary = "Show traffic, reported errors, feedback, sizes and latency",
    .details = "A false positive is mail that was called spam and reported as ham. A miss is mail\n"
               "that was not called spam and was reported as spam.",
    .example = "chaffctl stats --days 30",
    .options = OPTIONS({ "user", "ADDRESS", .help = "of this mailbox, not of the site" },
                       { "days", "N", .help = "how many days to show (default: 14)" }),
    .run = run_stats,
};
