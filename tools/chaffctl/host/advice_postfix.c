#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "tools/chaffctl/host/advice.h"
#include "tools/chaffctl/host/forgeries.h"
#include "tools/chaffctl/host/program.h"
#include "tools/chaffctl/output.h"

#define USUAL_MILTER "127.0.0.1:11342"

/* The two words that name this instance; both are empty for the default one. */
#define INSTANCE(postfix)                                                                          \
    (postfix)->folder != NULL ? "-c" : "", (postfix)->folder != NULL ? (postfix)->folder : ""

static void advise_assignment(struct advice *advice, const struct postfix *postfix,
                              const char *name, const char *value)
{
    struct buf text = { 0 };
    if (postfix_overrides(postfix, name)) {
        /* master.cf takes no spaces, so the value gets a name in main.cf. */
        buf_printf(&text, "%s/%s=$chaffd_%s", postfix->service, name, name);
        advise_command(advice, "postconf", INSTANCE(postfix), "-P", buf_text(&text), NULL);
        buf_clear(&text);
        buf_add_text(&text, "chaffd_");
    }
    buf_printf(&text, "%s = %s", name, value);
    advise_command(advice, "postconf", INSTANCE(postfix), "-e", buf_text(&text), NULL);
    buf_free(&text);
}

/* Appends the name by which smtpd will reach chaffd, moving the listener if it has to. */
static void place_socket(struct advice *advice, const struct host *host, struct buf *name)
{
    const struct postfix *postfix = &host->postfix;
    if (host->milter.kind == ADDRESS_OFF) {
        advise_setting(advice, "server.milter", USUAL_MILTER);
        buf_add_text(name, "inet:" USUAL_MILTER);
    } else if (!postfix_name_milter(postfix, &host->milter, name)) {
        char folder[PATH_MAX], address[PATH_MAX + 32];
        snprintf(folder, sizeof folder, "%s/chaffd", postfix_setting(postfix, "queue_directory"));
        snprintf(address, sizeof address, "unix:%s/milter.sock", folder);
        advise_note(advice, "smtpd runs in a chroot, so chaffd's socket moves to %s.", folder);
        advise_command(advice, "install", "-d", "-o",
                       host->config.server.user[0] != '\0' ? host->config.server.user : "chaffd",
                       "-g", "postfix", "-m", "2750", folder, NULL);
        advise_setting(advice, "server.milter", address);
        if (host->config.server.socket_mode != 0660)
            advise_setting(advice, "server.socket_mode", "0660");
        buf_add_text(name, "unix:chaffd/milter.sock");
    } else if (postfix->chroot) {
        advise_note(advice, "smtpd runs in a chroot, from which it can reach %s.", buf_text(name));
    }
}

static bool is_well_placed(const struct host *host)
{
    const struct postfix *postfix = &host->postfix;
    int place = postfix_find_milter(postfix, &host->milter);
    if (place < 0)
        return false;
    for (size_t i = (size_t)place + 1; i < postfix->milter_count; i++)
        if (postfix_milter_informs(&postfix->milters[i]))
            return false;
    struct span action = postfix->milters[place].default_action;
    return span_is_fold(action, host->config.server.defer_on_failure ? "tempfail" : "accept");
}

static void list_milter(struct advice *advice, const struct host *host)
{
    const struct postfix *postfix = &host->postfix;
    struct buf list = { 0 }, name = { 0 };
    place_socket(advice, host, &name);
    int old = postfix_find_meant_milter(postfix, &host->milter);
    for (size_t i = 0; i < postfix->milter_count; i++)
        if ((int)i != old)
            buf_printf(&list, "%s%.*s", list.len > 0 ? ", " : "", (int)postfix->milters[i].text.len,
                       postfix->milters[i].text.data);

    buf_printf(&list, "%s{ %s, default_action=%s }", list.len > 0 ? ", " : "", buf_text(&name),
               host->config.server.defer_on_failure ? "tempfail" : "accept");
    advise_note(advice, "chaffd comes last, so that it sees the results of the other milters.");
    advise_assignment(advice, postfix, "smtpd_milters", buf_text(&list));
    buf_free(&list);
    buf_free(&name);
}

static void explain_failing(struct advice *advice, const struct config *config)
{
    if (config->server.defer_on_failure)
        advise_note(advice, "While chaffd is down, senders are told to try again later.");
    else
        advise_note(advice,
                    "It fails open: while chaffd is down, mail passes unjudged, and a forged "
                    "%s-Flag or %s-Status header is not removed. So let no rule trust mail for "
                    "saying NO there. With default_action=tempfail, senders try again instead.",
                    config->policy.header_prefix, config->policy.header_prefix);
}

/* Postfix applies header_checks before milters add their headers, so real results stay. */
static void strip_forgeries(struct advice *advice, const struct postfix *postfix, const char *id)
{
    struct buf path = { 0 }, line = { 0 }, tables = { 0 };
    const char *others = postfix_setting(postfix, "header_checks");
    buf_printf(&path, "%s/chaffd_header_checks", postfix_setting(postfix, "config_directory"));
    buf_printf(&tables, "regexp:%s%s%s", buf_text(&path), others[0] != '\0' ? ", " : "", others);
    buf_add_text(&line, "echo '/^Authentication-Results:/ IGNORE' > ");
    add_shell_word(&line, buf_text(&path));
    advise_note(advice,
                "chaffd believes Authentication-Results of %s, so those that arrive with "
                "a message are removed. Those that your milters add stay.",
                id);
    advise_line(advice, buf_text(&line));
    advise_assignment(advice, postfix, "header_checks", buf_text(&tables));
    buf_free(&path);
    buf_free(&line);
    buf_free(&tables);
}

/* True if Postfix has to change. */
static bool trust_verifiers(struct advice *advice, const struct host *host)
{
    const struct postfix *postfix = &host->postfix;
    const char *id = host->config.policy.authserv_id;
    for (size_t i = 0; id[0] == '\0' && i < postfix->milter_count; i++) {
        if (!postfix->milters[i].verifies)
            continue;
        id = postfix_setting(postfix, "myhostname");
        advise_setting(advice, "policy.authserv_id", id);
        advise_note(advice, "policy.authserv_id must be the name that OpenDKIM and OpenDMARC write "
                            "in their results: the host's, unless they set AuthservID.");
    }
    if (id[0] != '\0' && !host->config.policy.authserv_stripped)
        advise_setting(advice, "policy.authserv_stripped", "yes");
    int place = postfix_find_milter(postfix, &host->milter);
    if (id[0] == '\0' || forgeable_method(host, id, place < 0 ? 0 : (size_t)place) == NULL)
        return false;
    strip_forgeries(advice, postfix, id);
    return true;
}

static void learn_from_filter(struct advice *advice, const struct host *host)
{
    const struct postfix_milter *filter = postfix_find_filter(&host->postfix);
    if (filter == NULL || host->config.policy.upstream)
        return;
    advise_setting(advice, "policy.upstream", "yes");
    advise_note(advice,
                "%.*s looks like a spam filter. Keep it: what it calls spam stays spam, and with "
                "policy.upstream chaffd learns from it. `chaffctl stats` compares the two.",
                (int)filter->text.len, filter->text.data);
}

static void match_users(struct advice *advice, const struct host *host)
{
    static const char *const file_kinds[] = { "hash", "btree", "cdb", "lmdb", "texthash" };
    const struct postfix *postfix = &host->postfix;
    if (!postfix_delimiters_known(postfix, host->config.users.delimiters))
        advise_setting(advice, "users.delimiters", postfix_setting(postfix, "recipient_delimiter"));

    struct span maps = span_of(postfix_setting(postfix, "virtual_alias_maps")), map;
    while (host->config.users.aliases[0] == '\0' && words_next(&maps, &map)) {
        char path[PATH_MAX];
        bool is_file = text_choice(span_cut(&map, ':'), file_kinds, COUNT_OF(file_kinds)) >= 0;
        text_copy_printable(path, sizeof path, map);
        if (is_file && access(path, F_OK) == 0) {
            advise_setting(advice, "users.aliases", path);
            break;
        }
    }
}

void advise_postfix(struct advice *advice, const struct host *host)
{
    advise_step(advice, "Postfix");
    if (host->postfix_error.kind != 0) {
        advise_note(advice, "%s. For other MTAs, see chaffd's other-mtas.md.",
                    host->postfix_error.text);
        return;
    }
    bool placed = is_well_placed(host);
    if (placed)
        advise_note(advice, "It passes mail to chaffd already.");
    else
        list_milter(advice, host);
    explain_failing(advice, &host->config);
    learn_from_filter(advice, host);
    match_users(advice, host);
    if (trust_verifiers(advice, host) || !placed)
        advise_command(advice, "postfix", INSTANCE(&host->postfix), "reload", NULL);
}
