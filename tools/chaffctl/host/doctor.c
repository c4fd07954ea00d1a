#include <string.h>

#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/host/checks.h"

/* The host that a check must run on. */
enum place {
    ANY_HOST,
    DAEMON_HOST,
    DOVECOT_HOST
};

static const struct check {
    const char *name;
    check_fn *run;
    enum place place;
} checks[] = {
    { "daemon", check_daemon, ANY_HOST },
    { "database", check_database, ANY_HOST },
    { "nodes", check_nodes, ANY_HOST },
    { "disk", check_disk, ANY_HOST },
    { "sockets", check_sockets, DAEMON_HOST },
    { "postfix", check_postfix, DAEMON_HOST },
    { "milter", check_milter, DAEMON_HOST },
    { "authentication", check_authentication, DAEMON_HOST },
    { "dovecot", check_dovecot, DOVECOT_HOST },
    { "hook", check_hook, DOVECOT_HOST },
    { "spool", check_spool, DOVECOT_HOST },
    { "loop", check_loop, DOVECOT_HOST },
    { "training", check_training, ANY_HOST },
    { "feedback", check_feedback, ANY_HOST },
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
    bool here = check->place == ANY_HOST || !call_has(call, "url") ||
                (check->place == DOVECOT_HOST && dovecot_is_remote(&doctor->host.dovecot));
    if (!here)
        return found(doctor, HEALTH_SKIPPED, "It needs the daemon's own host, without --url.");
    return check->run(doctor);
}

/* False if the daemon does not answer, in which case little else can be known. */
static bool run_checks(struct call *call, struct results *results, struct error *err)
{
    struct doctor doctor = { .call = call, .state = call_state(call) };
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
    .details =
        "Run it as root on the mail server. With --mailbox, it sends that user a test spam,\n"
        "sees it filed and reported, and removes it. Test spam shows in the history. The exit\n"
        "status is 78 if a link is broken, and 69 if chaffd is down. Warnings leave it 0.",
    .example = "chaffctl doctor --mailbox ann@example.org",
    .options = OPTIONS(HOST_OPTIONS, { "skip",
                                       "database|nodes|disk|sockets|postfix|milter|authentication|"
                                       "dovecot|hook|spool|loop|training|feedback",
                                       .help = "leave this check out", .repeats = true }),
    .run = run_doctor,
};
