/* chaffctl sweep: lists what the second look has found, moves it, and takes that back. */
#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/sweeper.h"

static bool has_text(const json_t *item, const char *path, const char *text)
{
    return strcmp(field_text(item, path), text) == 0;
}

static size_t count_items(const json_t *items, const char *outcome, const char *label)
{
    size_t count = 0;
    const json_t *item;
    FOR_EACH (item, items)
        count +=
            has_text(item, "outcome", outcome) && (label == NULL || has_text(item, "label", label));
    return count;
}

/* Shows the campaign that starts at this index, and returns the index after it. */
static size_t show_campaign(const json_t *findings, size_t index, bool swept)
{
    const json_t *first = json_array_get(findings, index), *finding;
    long long campaign = field_int(first, "campaign");
    char heading[128];
    snprintf(heading, sizeof heading, "Campaign %lld: %s, as reported by %s", campaign,
             has_text(first, "label", "spam") ? "spam in the Inbox" : "wanted mail in Junk",
             has_text(first, "grounds", "users")   ? "several users"
             : has_text(first, "grounds", "admin") ? "the admin"
                                                   : "its recipient");
    say_heading(heading);
    struct table table;
    table_start(&table, swept ? "Time|Outcome|~To|~From|~Subject" : "Time|Id|~To|~From|~Subject");
    for (;
         (finding = json_array_get(findings, index)) && field_int(finding, "campaign") == campaign;
         index++) {
        table_fields(&table, finding, swept ? "scan.time:time|outcome" : "scan.time:time|id:faint");
        table_fields(&table, finding, "user|scan.sender|scan.subject");
    }
    table_print(&table);
    return index;
}

static void show_findings(const struct call *call, const json_t *findings)
{
    size_t count = json_array_size(findings);
    if (count == 0)
        say("No delivered mail has clearly changed its verdict.");
    for (size_t index = 0; index < count;)
        index = show_campaign(findings, index, !call_has(call, "dry-run"));
    if (count > 0 && call_has(call, "dry-run")) {
        putchar('\n');
        say("Nothing has been moved. A sweep would leave the spam that has been read.");
    }
}

static void show_readers(const json_t *findings)
{
    if (count_items(findings, "read", NULL) == 0)
        return;
    say_heading("These users have read the spam, and may need a warning");
    struct table table;
    table_start(&table, "User|~From|~Subject");
    const json_t *finding;
    FOR_EACH (finding, findings)
        if (has_text(finding, "outcome", "read"))
            table_fields(&table, finding, "user|scan.sender|scan.subject");
    table_print(&table);
}

static void show_sweep(const struct call *call, const json_t *result)
{
    const json_t *items = field(result, "items");
    size_t junked = count_items(items, "moved", "spam"),
           rescued = count_items(items, "moved", "ham");
    show_findings(call, items);
    show_readers(items);
    if (json_array_size(items) == 0)
        return;
    putchar('\n');
    say("Moved %zu to Junk, and %zu to the Inbox.", junked, rescued);
    if (junked + rescued == 0)
        return;
    struct buf program = { 0 };
    call_add_program(call, &program);
    if (call_has(call, "dovecot-config")) {
        buf_add_text(&program, " sweep --dovecot-config ");
        add_shell_word(&program, call_option(call, "dovecot-config"));
    } else {
        buf_add_text(&program, " sweep");
    }
    say("This is sweep %lld; `%s --undo %lld` takes it back.", field_int(result, "sweep"),
        buf_text(&program), field_int(result, "sweep"));
    buf_free(&program);
}

static void show_steps(const struct call *call, const json_t *steps)
{
    (void)call;
    if (json_array_size(steps) == 0)
        say("No sweep has done anything lately.");
    else
        table_show(steps, "Time|>Sweep|Label|Outcome|~To|~From|~Subject",
                   "time:time|sweep:int|label:verdict|outcome|user|scan.sender|scan.subject");
}

static void show_undoing(const struct call *call, const json_t *result)
{
    const json_t *items = field(result, "items");
    (void)call;
    if (json_array_size(items) > 0)
        table_show(items, "Outcome|~To|~From|~Subject", "outcome|user|scan.sender|scan.subject");
    say("Moved %zu of %zu back.", count_items(items, "undone", NULL), json_array_size(items));
}

/* Takes over the findings, and gives those of one campaign. */
static json_t *keep_campaign(json_t *findings, int64_t campaign, struct error *err)
{
    for (size_t i = json_array_size(findings); i-- > 0;)
        if (field_int(json_array_get(findings, i), "campaign") != campaign)
            json_array_remove(findings, i);
    if (json_array_size(findings) > 0)
        return findings;
    json_decref(findings);
    error_format(err, ERROR_MISSING, "no mail of campaign %lld waits; see sweep --dry-run",
                 (long long)campaign);
    return NULL;
}

/* Takes over the steps, newest first, and gives the moves that no later step has superseded. */
static json_t *standing_moves(json_t *steps, struct error *err)
{
    json_t *moves = json_array(), *seen = json_object(), *step;
    bool ok = true;
    FOR_EACH (step, steps) {
        json_t *key = json_sprintf("%s %s", field_text(step, "id"), field_text(step, "user"));
        const char *text = json_string_value(key);
        if (json_object_get(seen, text) == NULL && has_text(step, "outcome", "moved"))
            ok &= json_array_append(moves, step) == 0;
        ok &= json_object_set_new(seen, text, json_true()) == 0;
        json_decref(key);
    }
    json_decref(seen);
    json_decref(steps);
    if (!ok)
        json_decref(moves);
    return or_no_memory(ok ? moves : NULL, err);
}

static json_t *ask_findings(struct call *call, int64_t campaign, struct error *err)
{
    struct request request = request_to("GET", "/v1/sweep");
    request_option(&request, call, "user");
    json_t *findings = client_list(call, &request, 0, err);
    return findings != NULL && campaign != 0 ? keep_campaign(findings, campaign, err) : findings;
}

static json_t *ask_moves(struct call *call, int64_t sweep, struct error *err)
{
    struct request request = request_to("GET", "/v1/sweep/steps");
    request_option(&request, call, "user");
    request_param_int(&request, "sweep", sweep);
    json_t *steps = client_list(call, &request, 0, err);
    if (json_array_size(steps) > 0)
        return standing_moves(steps, err);
    if (steps != NULL)
        error_format(err, ERROR_MISSING, "no step of sweep %lld is known; see sweep --log",
                     (long long)sweep);
    json_decref(steps);
    return NULL;
}

/* Takes over the items. One that fails does not stop the rest. */
static bool act_on(struct sweeper *sweeper, json_t *items, bool undoing, struct error *err)
{
    json_t *item;
    if (items == NULL)
        return false;
    FOR_EACH (item, items) {
        (undoing ? sweeper_move_back : sweeper_move)(sweeper, item);
        if (field(item, "note") != NULL)
            complain("%s, scan %s: %s", field_text(item, "user"), field_text(item, "id"),
                     field_text(item, "note"));
    }
    size_t failed = count_items(items, "failed", NULL);
    json_t *result =
        json_pack("{s:o, s:o}", "sweep",
                  sweeper->sweep != 0 ? json_integer(sweeper->sweep) : json_null(), "items", items);
    return show_json(sweeper->call, result, undoing ? show_undoing : show_sweep, err) &&
           (failed == 0 || error_set(err, ERROR_UNAVAILABLE, "%zu message%s could not be moved",
                                     failed, plural((int64_t)failed)));
}

static bool may_sweep(const struct config *config, struct error *err)
{
    if (config->policy.shadow)
        return error_set(err, ERROR_CONFLICT, "in shadow mode no mail is moved; try --dry-run");
    return config->history.text ||
           error_set(err, ERROR_CONFLICT, "mail cannot be judged again while history.text is off");
}

static bool run_sweep(struct call *call, struct error *err)
{
    int64_t undo = 0, campaign = 0;
    if (!call_int(call, "undo", 1, INT64_MAX, &undo, err) ||
        !call_int(call, "campaign", 1, INT64_MAX, &campaign, err))
        return false;
    bool log = call_has(call, "log"), dry_run = call_has(call, "dry-run");
    if ((undo != 0) + log + (dry_run || campaign != 0) > 1)
        return call_usage(call, err,
                          "--undo and --log go neither together, nor with --dry-run or --campaign");
    if (dry_run)
        return show_answer(call, ask_findings(call, campaign, err), show_findings, err);
    if (log) {
        struct request request = request_to("GET", "/v1/sweep/steps");
        request_option(&request, call, "user");
        return client_show_list(call, &request, 0, show_steps, err);
    }
    struct sweeper sweeper;
    bool ok = sweeper_open(&sweeper, call, err);
    sweeper.sweep = undo;
    if (undo != 0)
        ok = ok && act_on(&sweeper, ask_moves(call, undo, err), true, err);
    else
        ok = ok && may_sweep(&sweeper.host.config, err) &&
             act_on(&sweeper, ask_findings(call, campaign, err), false, err);
    sweeper_close(&sweeper);
    return ok;
}

const struct command sweep_command = {
    .name = "sweep",
    .summary = "Move delivered mail whose verdict reports have since changed",
    .details = "Unread spam of the last three days goes from the Inbox to Junk, and wanted mail\n"
               "from Junk to the Inbox. It takes reports of near-copies by several users, the\n"
               "admin or the recipient. Those who have read the spam are named. Nothing is\n"
               "deleted or learned. Moving needs doveadm, so run it as root beside Dovecot.",
    .example = "chaffctl sweep --dry-run",
    .options =
        OPTIONS({ "dry-run", .help = "list it by campaign, and move nothing" },
                { "user", "ADDRESS", .help = "only this mailbox" },
                { "campaign", "N", .help = "only this campaign" },
                { "undo", "N", .help = "move back what this sweep moved" },
                { "log", .help = "list what sweeps have done" },
                { "dovecot-config", "FILE", .help = "dovecot.conf, if it is not the usual one" }),
    .run = run_sweep,
};
