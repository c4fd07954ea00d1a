/* Commands that read and revise the ledger. */
#include <string.h>

#include "tools/chaffctl/commands.h"

static void add_feedback(struct table *table, const json_t *entry)
{
    const char *label = field_text_or(entry, "label", "forget");
    table_styled(table, style_of_verdict(label), "%s", label);
    table_fields(table, entry,
                 field(entry, "batch") != NULL ? "source|batch:int|sender|subject"
                                               : "source||sender|subject");
}

static void add_group(struct table *table, const json_t *entry)
{
    long long entries = field_int(entry, "entries");
    table_fields(table, entry, "kind||entry:int");
    if (field(entry, "entries") != NULL)
        table_cell(table, "%lld message%s", entries, plural(entries));
    else
        table_cell(table, "many messages");
    table_fields(table, entry, "note");
}

static void show_entries(const struct call *call, const json_t *entries)
{
    (void)call;
    if (json_array_size(entries) == 0) {
        say("No feedback matches.");
        return;
    }
    struct table table;
    table_start(&table, ">Entry|Time|~User|State|What|Source|>Batch|~From|~Subject");
    const json_t *entry;
    FOR_EACH (entry, entries) {
        bool feedback = strcmp(field_text(entry, "kind"), "feedback") == 0;
        bool replaced = field(entry, "label") != NULL && !field_flag(entry, "stands");
        table_fields(&table, entry, "entry:int|time:time|user:user");
        if (field_flag(entry, "undone"))
            table_styled(&table, STYLE_WARNING, "undone");
        else
            table_cell(&table, "%s", replaced ? "replaced" : "stands");
        if (feedback)
            add_feedback(&table, entry);
        else
            add_group(&table, entry);
    }
    table_print(&table);
}

static bool run_feedback_list(struct call *call, struct error *err)
{
    int64_t batch = 0, limit = DEFAULT_ROWS;
    struct period period;
    if (!call_period(call, &period, err) || !call_int(call, "batch", 1, INT64_MAX, &batch, err) ||
        !call_int(call, "limit", 0, INT64_MAX, &limit, err))
        return false;
    struct request request = request_to("GET", "/v1/feedback");
    request_option(&request, call, "user");
    request_option(&request, call, "batch");
    request_option(&request, call, "source");
    request_option(&request, call, "kind");
    request_period(&request, period);
    return client_show_list(call, &request, limit, show_entries, err);
}

const struct command feedback_list_command = {
    .name = "feedback list",
    .summary = "List who taught what, newest first",
    .details = WHEN_HELP,
    .example = "chaffctl feedback list --user ann@example.org --since 3d",
    .options =
        OPTIONS({ "user", "ADDRESS", .help = "this mailbox's feedback" }, PERIOD_OPTIONS,
                { "batch", "N", .help = "the feedback of this batch" },
                { "source", "report|import|implied|silence|upstream|trap",
                  .help = "feedback that came this way" },
                { "kind", "feedback|batch|undo", .help = "entries of this kind" }, LIMIT_OPTION),
    .run = run_feedback_list,
};

/* Such as "Left alone: import 200." Nothing if all counts are 0. */
static void show_sources(const char *title, json_t *counts)
{
    struct buf line = { 0 };
    for (void *at = json_object_iter(counts); at != NULL; at = json_object_iter_next(counts, at)) {
        long long count = json_integer_value(json_object_iter_value(at));
        if (count > 0)
            buf_printf(&line, "%s%s %lld", line.len > 0 ? ", " : "", json_object_iter_key(at),
                       count);
    }
    if (line.len > 0)
        say("%s: %s.", title, buf_text(&line));
    buf_free(&line);
}

static void show_undo(const struct call *call, const json_t *undo)
{
    long long entries = field_int(undo, "entries"), rechecked = field_int(undo, "rechecked");
    const char *noun = entries == 1 ? "entry" : "entries";
    const json_t *changes = field(undo, "changes");
    show_sources("By source", field(undo, "sources"));
    show_sources("Left alone", field(undo, "spared"));
    if (entries == 0) {
        say("No feedback that still counts matches, so nothing changes.");
    } else if (!call_has(call, "dry-run")) {
        say("Undid %lld %s, and the new model serves.", entries, noun);
        if (client_is_admin(call))
            call_offer_undo(call, field_int(undo, "batch"));
        else
            say("This is batch %lld; your postmaster can take it back.", field_int(undo, "batch"));
    } else {
        long long count = field_int(undo, "changed");
        say("Would undo %lld %s. In %lld recent scan%s, %lld verdict%s would change.", entries,
            noun, rechecked, plural(rechecked), count, plural(count));
        if (count > 0)
            table_show(changes, "Time|Id|Now|After|~User|~From|~Subject",
                       "time:time|id:faint|now.verdict:verdict|after.verdict:verdict|user:user|"
                       "sender|subject");
        if (count > (long long)json_array_size(changes))
            say("and %lld more", count - (long long)json_array_size(changes));
    }
}

static bool run_undo(struct call *call, struct error *err)
{
    int64_t batch = 0;
    struct period period;
    if (!call_period(call, &period, err) || !call_int(call, "batch", 1, INT64_MAX, &batch, err))
        return false;
    if (!call_has(call, "user") && !call_has(call, "since") && !call_has(call, "until") &&
        !call_has(call, "source") && !batch)
        return call_usage(call, err,
                          "say what to undo, with --user, --since, --until, --source or --batch");
    struct request request = request_to("POST", "/v1/undo");
    request_option(&request, call, "user");
    request_option(&request, call, "batch");
    request_option(&request, call, "source");
    request_period(&request, period);
    request_param(&request, "dry_run", call_has(call, "dry-run") ? "1" : NULL);
    return client_show(call, &request, show_undo, err);
}

const struct command undo_command = {
    .name = "undo",
    .summary = "Take feedback back, as if it had never been given",
    .details = "It takes the feedback that matches all of the options, and returns when the new\n"
               "model serves. Mail flows meanwhile. An undo is a batch, so it can be undone.\n"
               "\n" WHEN_HELP,
    .example = "chaffctl undo --user bob@example.org --source report --since 3d --dry-run",
    .options = OPTIONS(
        { "user", "ADDRESS", .help = "this mailbox's feedback" }, PERIOD_OPTIONS,
        { "batch", "N", .help = "an import, an undo, or a single entry" },
        { "source", "SOURCE,...", .help = "only feedback that came this way, such as report" },
        { "dry-run", .help = "show which recent verdicts would change" }),
    .run = run_undo,
};

static void show_retrain(const struct call *call, const json_t *result)
{
    (void)call;
    if (field_int(result, "tested") > 0)
        say("On the newest %lld labelled messages, (1-ROCA)%% is %.4f for the old model and %.4f "
            "for the new.",
            field_int(result, "tested"), field_number(result, "old_error"),
            field_number(result, "new_error"));
    else
        say("There was no test: the settings are the same, or there is too little labelled mail.");
    if (field_flag(result, "promoted"))
        say("The new model serves. It rests on %lld labels.", field_int(result, "entries"));
}

static bool run_retrain(struct call *call, struct error *err)
{
    struct request request = request_to("POST", "/v1/retrain");
    request_param(&request, "force", call_has(call, "force") ? "1" : NULL);
    json_t *result = client_send(call, &request, err);
    bool promoted = field_flag(result, "promoted");
    if (!show_answer(call, result, show_retrain, err))
        return false;
    return promoted || error_set(err, ERROR_CONFLICT,
                                 "the new model is worse, so the old one stays; --force overrides");
}

const struct command retrain_command = {
    .name = "retrain",
    .summary = "Learn everything again with the present settings",
    .details = "The new model is tested on the newest labelled mail, and serves unless it is\n"
               "worse. Mail flows meanwhile.",
    .example = "chaffctl retrain",
    .options = OPTIONS({ "force", .help = "use the new model even if it tests worse" }),
    .run = run_retrain,
};
