/* Allow and block lists. */
#include <string.h>

#include "tools/chaffctl/commands.h"
#include "tools/chaffctl/parse.h"

#define OWNER_OPTION OPTION("owner", "OWNER", "a mailbox, or @DOMAIN for all of its mailboxes")
#define SENDER_HELP                                                                                \
    "SENDER is an address, or a domain with its subdomains. Without --owner, the entry\n"          \
    "is the site's. The narrowest owner with a match decides."

/* The mail that an entry applies to. */
static const char *condition_of(const json_t *entry, struct buf *room)
{
    const json_t *origin;
    if (strcmp(field_text(entry, "kind"), "allow") != 0 || field_flag(entry, "unauthenticated"))
        return "always";
    buf_clear(room);
    buf_add_text(room, "if verified or familiar");
    FOR_EACH (origin, field(entry, "origins"))
        buf_printf(room, ", or %s%s",
                   strcmp(json_string_value(origin), "none") == 0 ? "without an origin" : "from ",
                   strcmp(json_string_value(origin), "none") == 0 ? "" : json_string_value(origin));
    return buf_text(room);
}

static void show_entries(const struct call *call, const json_t *entries)
{
    (void)call;
    if (json_array_size(entries) == 0) {
        say("No sender is listed.");
        return;
    }
    struct table table;
    struct buf room = { 0 };
    table_start(&table, "Owner|Sender|Kind|When");
    const json_t *entry;
    FOR_EACH (entry, entries) {
        table_fields(&table, entry, "owner:user|sender|kind");
        table_cell(&table, "%s", condition_of(entry, &room));
    }
    buf_free(&room);
    table_print(&table);
}

static bool run_show(struct call *call, struct error *err)
{
    struct request request = request_to("GET", "/v1/lists");
    request_option(&request, call, "owner");
    return client_show_list(call, &request, 0, show_entries, err);
}

const struct command list_show_command = {
    .name = "list show",
    .summary = "Show the allow and block lists",
    .example = "chaffctl list show --owner ann@example.org",
    .options = OPTIONS(OWNER_OPTION),
    .run = run_show,
};

static void show_added(const struct call *call, const json_t *entry)
{
    struct buf room = { 0 };
    (void)call;
    say("%s: %s %s, %s.", show_user(field_text(entry, "owner")), field_text(entry, "kind"),
        field_text(entry, "sender"), condition_of(entry, &room));
    buf_free(&room);
    if (field(entry, "replaces") != NULL &&
        !json_equal(field(entry, "replaces"), field(entry, "kind")))
        say("That replaces its %s entry.", field_text(entry, "replaces"));
    if (field(entry, "note") != NULL)
        complain("%s Or add it with --unauthenticated, or set policy.authserv_id.",
                 field_text(entry, "note"));
}

static bool run_add(struct call *call, struct error *err)
{
    struct request request = request_to("POST", "/v1/lists");
    request_json(&request, json_pack("{s:s, s:b}", "kind", name_in_group(call->command, "list"),
                                     "unauthenticated", call_has(call, "unauthenticated")));
    field_set_text(request.json, "owner", call_option(call, "owner"));
    field_set_text(request.json, "sender", call->operands[0]);
    return client_show(call, &request, show_added, err);
}

const struct command list_allow_command = {
    .name = "list allow",
    .operands = "SENDER",
    .summary = "Call a sender's mail ham",
    .details = SENDER_HELP
    "\n\nAnyone can write any sender, so the entry holds only for mail that comes from\n"
    "where that sender's mail has come from, or that passed DKIM, SPF or DMARC at the\n"
    "server named by policy.authserv_id.",
    .example = "chaffctl list allow --owner ann@example.org bank.example",
    .options =
        OPTIONS(OWNER_OPTION, { "unauthenticated", .help = "also for mail that proves nothing" }),
    .run = run_add,
};

const struct command list_block_command = {
    .name = "list block",
    .operands = "SENDER",
    .summary = "Call a sender's mail spam",
    .details = SENDER_HELP,
    .example = "chaffctl list block offers@deals.example",
    .options = OPTIONS(OWNER_OPTION),
    .run = run_add,
};

static void show_removed(const struct call *call, const json_t *answer)
{
    (void)answer;
    say("Removed %s.", call->operands[0]);
}

static bool run_remove(struct call *call, struct error *err)
{
    struct request request = request_to("DELETE", "/v1/lists");
    request_option(&request, call, "owner");
    request_param(&request, "sender", call->operands[0]);
    return client_show(call, &request, show_removed, err);
}

const struct command list_remove_command = {
    .name = "list remove",
    .operands = "SENDER",
    .summary = "Take a sender off the allow or block list",
    .example = "chaffctl list remove offers@deals.example",
    .options = OPTIONS(OWNER_OPTION),
    .run = run_remove,
};
