
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "tools/chaffctl/commands.h"

static void add_user(struct table *table, const json_t *user)
{
    table_fields(table, user, "user:user|spam:int|ham:int|last_feedback:age");
    table_cell(table, "%.2f", field_number(user, "trust"));
    if (field(user, "threshold") != NULL)
        table_cell(table, "%g", field_number(user, "threshold"));
    else
        table_cell(table, "site's");
    if (field_flag(user, "personal_only"))
        table_cell(table, "personal only");
    else
        table_styled(table, STYLE_WARNING, "%s",
                     field_flag(user, "contrarian") ? "goes against the others" : "");
}

void show_users(const struct call *call, const json_t *users)
{
    (void)call;
    if (json_is_array(users) && json_array_size(users) == 0) {
        say("No user has feedback, settings or a token yet.");
        return;
    }
    struct table table;
    table_start(&table, "User|>Spam|>Ham|Last feedback|>Trust|>Threshold|Note");
    if (json_is_object(users))
        add_user(&table, users);
    const json_t *user;
    FOR_EACH (user, users)
        add_user(&table, user);
    table_print(&table);
}

static struct request about_user(const struct call *call, const char *method, const char *step)
{
    struct request request = request_to(method, "/v1/users");
    request_step(&request, call->operands[0]);
    if (step != NULL)
        request_step(&request, step);
    return request;
}

static bool run_list(struct call *call, struct error *err)
{
    struct request request = request_to("GET", "/v1/users");
    return client_show_list(call, &request, 0, show_users, err);
}

const struct command user_list_command = {
    .name = "user list",
    .summary = "List everyone with feedback, settings or a token",
    .details = "Trust is the weight of a user's next report in the site's model.",
    .example = "chaffctl user list",
    .run = run_list,
};

static bool run_show(struct call *call, struct error *err)
{
    struct request request = about_user(call, "GET", NULL);
    return client_show(call, &request, show_users, err);
}

const struct command user_show_command = {
    .name = "user show",
    .operands = "ADDRESS",
    .summary = "Show one user's counts and settings",
    .details = "An alias shows the mailbox that it stands for.",
    .example = "chaffctl user show ann@example.org",
    .run = run_show,
};

static bool run_set(struct call *call, struct error *err)
{
    const char *threshold = call_option(call, "threshold");
    const char *personal = call_option(call, "personal-only");
    double probability = 0;
    if (threshold == NULL && personal == NULL)
        return call_usage(call, err, "give --threshold or --personal-only");
    if (threshold != NULL && strcmp(threshold, "site") != 0 &&
        (!text_to_double(span_of(threshold), 0, 1, &probability) || probability == 0))
        return call_usage(call, err,
                          "--threshold takes a probability above 0, or \"site\", not \"%s\"",
                          threshold);

    struct request request = about_user(call, "PATCH", NULL);
    request_json(&request, json_object());
    if (threshold != NULL)
        json_object_set_new(request.json, "threshold",
                            probability > 0 ? json_real(probability) : json_null());
    if (personal != NULL)
        json_object_set_new(request.json, "personal_only",
                            json_boolean(strcmp(personal, "yes") == 0));
    return client_show(call, &request, show_users, err);
}

const struct command user_set_command = {
    .name = "user set",
    .operands = "ADDRESS",
    .summary = "Change a user's threshold, or keep their feedback from the site",
    .example = "chaffctl user set bob@example.org --personal-only yes",
    .options = OPTIONS(
        { "threshold", "P", .help = "the probability from which mail is spam, or \"site\"" },
        { "personal-only", "yes|no", .help = "their feedback, past and future, is only theirs" }),
    .run = run_set,
};

static void show_renamed(const struct call *call, const json_t *answer)
{
    (void)answer;
    say("%s is now %s.", call->operands[0], call->operands[1]);
}

static bool run_rename(struct call *call, struct error *err)
{
    struct request request = about_user(call, "POST", "rename");
    request_json(&request, json_pack("{s:o}", "to", text_json(span_of(call->operands[1]))));
    return client_show(call, &request, show_renamed, err);
}

const struct command user_rename_command = {
    .name = "user rename",
    .operands = "OLD NEW",
    .summary = "Move a user's feedback, history and settings to another address",
    .details = "If NEW is a user already, the two are merged.",
    .example = "chaffctl user rename ann@example.org ann.lee@example.org",
    .run = run_rename,
};

static bool run_export(struct call *call, struct error *err)
{
    struct request request = about_user(call, "GET", "export");
    return client_download(call, &request, stdout, err);
}

const struct command user_export_command = {
    .name = "user export",
    .operands = "ADDRESS",
    .summary = "Print all that is kept about a user, as JSON",
    .details = "It holds the text of their mail.",
    .example = "chaffctl user export ann@example.org",
    .run = run_export,
};

static void show_erased(const struct call *call, const json_t *answer)
{
    (void)answer;
    say("Erased %s from the ledger, the history, the model and the spool.", call->operands[0]);
}

static bool erasing_is_confirmed(const struct call *call)
{
    if (call_has(call, "yes") || !isatty(STDIN_FILENO))
        return true;
    char answer[16];
    complain("erase all that is kept about %s, for good? [y/N]", call->operands[0]);
    return fgets(answer, sizeof answer, stdin) != NULL && ascii_lower(answer[0]) == 'y';
}

static bool run_erase(struct call *call, struct error *err)
{
    if (!erasing_is_confirmed(call))
        return error_set(err, ERROR_CONFLICT, "nothing was erased");
    struct request request = about_user(call, "DELETE", NULL);
    if (!client_show(call, &request, show_erased, err))
        return false;
    fflush(stdout);
    fputs("Earlier backups still hold their data.\n", call->json ? stderr : stdout);
    return true;
}

const struct command user_erase_command = {
    .name = "user erase",
    .operands = "ADDRESS",
    .summary = "Remove all that is kept about a user, for good",
    .details =
        "It cannot be undone, so on a terminal it asks first. The copies that an upgrade or a\n"
        "restore has left in the state folder are deleted too. Backups are not touched.",
    .example = "chaffctl user erase ann@example.org",
    .options = OPTIONS({ "yes", .help = "do not ask" }),
    .run = run_erase,
};
