/* Tokens, and links that sign a user in to the web page. */
#include "tools/chaffctl/commands.h"

/* The API answers with a token for `token add`, and with a URL for `link`. */
static void show_secret(const struct call *call, const json_t *answer)
{
    say("%s", field_text(answer, call->command == &link_command ? "url" : "token"));
}

/* Sends --user, --role, --note and --ttl, as far as they were given. */
static bool grant(struct call *call, const char *path, const char *role, struct error *err)
{
    int64_t ttl = 0;
    if (!call_duration(call, "ttl", &ttl, err))
        return false;
    struct request request = request_to("POST", path);
    request_json(&request, json_object());
    field_set_text(request.json, "role", role);
    field_set_text(request.json, "user", call_option(call, "user"));
    field_set_text(request.json, "note", call_option(call, "note"));
    field_set_text(request.json, "ttl", call_option(call, "ttl"));
    return client_show(call, &request, show_secret, err);
}

static bool run_add(struct call *call, struct error *err)
{
    const char *role = call_has(call, "role") ? call_option(call, "role") : "user";
    if (call_has(call, "user") != (strcmp(role, "user") == 0))
        return call_usage(call, err, "give either --user, or --role admin, scan or mailstore");
    return grant(call, "/v1/tokens", role, err);
}

const struct command token_add_command = {
    .name = "token add",
    .summary = "Make a token for the HTTP API, and print it alone",
    .details = "Only its hash is kept, so it cannot be shown again. An admin may do everything,\n"
               "scan may only check mail, mailstore may check and teach for any mailbox, and a\n"
               "user reaches only their own mail and settings.",
    .example = "chaffctl token add --role scan --note mx2",
    .options =
        OPTIONS({ "user", "ADDRESS", .help = "for this mailbox" },
                { "role", "admin|scan|mailstore|user", .help = "with this role" },
                { "note", "TEXT", .help = "what it is for" },
                { "ttl", "DURATION", .help = "how long it lasts, as 30d (default: for good)" }),
    .run = run_add,
};

void show_tokens(const struct call *call, const json_t *tokens)
{
    (void)call;
    table_show(tokens, ">Id|Role|User|Created|Expires|Note",
               "id:int|role|user|created:time|expires:time|note");
}

static bool run_list(struct call *call, struct error *err)
{
    struct request request = request_to("GET", "/v1/tokens");
    return client_show_list(call, &request, 0, show_tokens, err);
}

const struct command token_list_command = {
    .name = "token list",
    .summary = "List the tokens in force",
    .example = "chaffctl token list",
    .run = run_list,
};

static void show_revoked(const struct call *call, const json_t *answer)
{
    (void)answer;
    say("Revoked token %s.", call->operands[0]);
}

static bool run_revoke(struct call *call, struct error *err)
{
    /* The operand is not repeated: it may be the secret itself. */
    const char *id = call->operands[0];
    if (id[strspn(id, "0123456789")] != '\0')
        return call_usage(call, err, "name the token by its number in `chaffctl token list`");
    struct request request = request_to("DELETE", "/v1/tokens");
    request_step(&request, id);
    return client_show(call, &request, show_revoked, err);
}

const struct command token_revoke_command = {
    .name = "token revoke",
    .operands = "ID",
    .summary = "End a token at once",
    .example = "chaffctl token revoke 12",
    .run = run_revoke,
};

static bool run_link(struct call *call, struct error *err)
{
    if (!call_has(call, "user"))
        return call_usage(call, err, "link needs --user");
    return grant(call, "/v1/links", NULL, err);
}

const struct command link_command = {
    .name = "link",
    .summary = "Print a short-lived link that signs in to the web page",
    .details = "The link starts with http.public_url, if that is set.",
    .example = "chaffctl link --user ann@example.org --ttl 2h",
    .options = OPTIONS({ "user", "ADDRESS", .help = "as this mailbox" },
                       { "ttl", "DURATION", .help = "how long it lasts, up to 30d (default: 1h)" }),
    .run = run_link,
};
