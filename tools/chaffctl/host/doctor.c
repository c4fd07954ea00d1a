#include <string.h>

#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/host/checks.h"

static const struct check {
    const char *name;
    check_fn *run;
    bool local; /* it looks at this host */
} checks[] = {
    { "daemon", check_daemon, false },     { "database", check_database, false },
    { "nodes", check_nodes, false },       { "disk", check_disk, false },
    { "sockets", check_sockets, true },    { "postfix", check_postfix, true },
    { "milter", check_milter, true },      { "authentication", check_authentication, true },
    { "dovecot", check_dovecot, true },    { "hook", check_hook, true },
    { "spool", check_spool, true },        { "training", check_training, false },
    { "feedback", check_feedback, false },
};

static const struct {
    const char *name;
    enum style style;
} healths[] = {
    [HEALTH_OK] = { "ok", STYLE_GOOD },
    [HEALTH_SKIPPED] = { "skipped", STYLE_FAINT },
    [HEALTH_WARNING] = { "warning", STYLE_WARNING },
    [HEALTH_BROKEN] = { "broken", STYLE_BAD },
};

struct results {
    json_t *list;
    struct table table;
    int broken;
};

enum health found(struct doctor *doctor, enum health health, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(doctor->finding, sizeof doctor->finding, format, args);
    va_end(args);
    return health;
}

void set_fix(struct doctor *doctor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(doctor->fix, sizeof doctor->fix, format, args);
    va_end(args);
}

static void record(struct results *results, const char *name, enum health health,
                   const struct doctor *doctor)
{
    bool needs_fix = health >= HEALTH_WARNING;
    json_t *row = json_pack("{s:s, s:s, s:s, s:n}", "check", name, "status", healths[health].name,
                            "finding", "", "fix");
    field_set_text(row, "finding", doctor->finding);
    field_set_text(row, "fix", needs_fix ? doctor->fix : NULL);
    json_array_append_new(results->list, row);
    results->broken += health == HEALTH_BROKEN;

    table_styled(&results->table, healths[health].style, "%s", healths[health].name);
    table_cell(&results->table, "%s", name);
    table_cell(&results->table, "%s", doctor->finding);
    if (needs_fix) {
        table_cell(&results->table, "%s", "");
        table_cell(&results->table, "%s", "");
        table_cell(&results->table, "Fix: %s", doctor->fix);
    }
}

static enum health run_check(const struct call *call, const struct check *check,
                             struct doctor *doctor)
{
    for (size_t i = 0; i < call->option_count; i++)
        if (strcmp(call->options[i].spec->name, "skip") == 0 &&
            strcmp(call->options[i].value, check->name) == 0)
            return found(doctor, HEALTH_SKIPPED, "As asked.");
    if (check->local && call_has(call, "url"))
        return found(doctor, HEALTH_SKIPPED, "It needs the daemon's own host, without --url.");
    return check->run(doctor);
}

/* False if the daemon does not answer, in which case little else can be known. */
static bool run_checks(struct call *call, struct results *results, struct error *err)
{
    struct doctor doctor = { .state = call_state(call) };
    json_t *stats = NULL;
    if (host_ask_daemon(&doctor.host, call, err)) {
        struct request request = request_to("GET", "/v1/stats");
        request.timeout = DAEMON_TIMEOUT;
        doctor.stats = stats = client_send(call, &request, err);
    }
    if (stats == NULL) {
        set_fix(&doctor, "%s",
                err->kind == ERROR_DENIED
                    ? "Run it with the admin's rights."
                    : "Start chaffd. If it stops, `journalctl -u chaffd` says why.");
        record(results, "daemon", found(&doctor, HEALTH_BROKEN, "%s.", err->text), &doctor);
        return error_set(err, err->kind, "the other checks need the daemon");
    }
    if (!call_has(call, "url"))
        host_read(&doctor.host, call);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        record(results, checks[i].name, run_check(call, &checks[i], &doctor), &doctor);
    host_free(&doctor.host);
    json_decref(stats);
    return true;
}

static bool run_doctor(struct call *call, struct error *err)
{
    struct results results = { .list = json_array() };
    table_start(&results.table, "||");
    bool reached = run_checks(call, &results, err);
    if (!call->json)
        table_print(&results.table);
    buf_free(&results.table.cells);
    json_t *all = json_pack("{s:b, s:o}", "healthy", results.broken == 0, "checks", results.list);
    bool printed = !call->json || say_json(json_incref(all), err);
    json_decref(all);
    if (!reached || !printed || results.broken == 0)
        return reached && printed;
    call->status = EX_CONFIG;
    return error_set(err, ERROR_INVALID, "%d check%s failed", results.broken,
                     plural(results.broken));
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Check each link from Postfix to Dovecot, and name the fixes",
    .details = "Run it as root on the mail server. It changes nothing, but its test spam shows in\n"
               "the history. The exit status is 78 if a link is broken, and 69 if chaffd is down.\n"
               "Warnings leave it 0.",
    .example = "chaffctl doctor --skip dovecot",
    .options = OPTIONS(HOST_OPTIONS, { "skip",
                                       "database|nodes|disk|sockets|postfix|milter|authentication|"
                                       "dovecot|hook|spool|training|feedback",
                                       .help = "leave this check out", .repeats = true }),
    .run = run_doctor,
};
