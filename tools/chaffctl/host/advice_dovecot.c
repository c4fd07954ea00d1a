#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "tools/chaffctl/host/advice.h"
#include "tools/chaffctl/host/program.h"

#define MAX_RULES 1000

/* The lowest number from `first` that no setting has between the two parts of its name. */
static int free_number(const struct dovecot *dovecot, const char *start, const char *end, int first)
{
    char name[64];
    int number = first - 1;
    do
        snprintf(name, sizeof name, "%s%d%s", start, ++number, end);
    while (number < MAX_RULES && dovecot_setting(dovecot, name)[0] != '\0');
    return number;
}

/* Appends a sed command that replaces the first match in each line. */
static void add_change(struct buf *script, const char *pattern, const char *before,
                       const char *value)
{
    buf_printf(script, "%ss|%s|%s", script->len > 0 ? "; " : "", pattern, before);
    for (; *value != '\0'; value++)
        buf_printf(script, "%s%c", strchr("|&\\", *value) != NULL ? "\\" : "", *value);
    buf_add_char(script, '|');
}

/* In 2.3 the shipped file would replace settings of the same name, so its copy takes theirs in. */
static void merge_settings(struct buf *script, const struct dovecot *dovecot)
{
    static const char *const lists[] = { "sieve_plugins", "sieve_global_extensions",
                                         "sieve_implicit_extensions" };
    char name[64];
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        snprintf(name, sizeof name, "%s = .*", lists[i]);
        if (dovecot_setting(dovecot, lists[i])[0] != '\0')
            add_change(script, name, "& ", dovecot_setting(dovecot, lists[i]));
    }
    snprintf(name, sizeof name, "%d =", free_number(dovecot, "sieve_before", "", 2));
    if (dovecot_setting(dovecot, "sieve_before")[0] != '\0')
        add_change(script, "sieve_before =", "sieve_before", name);
    int rule = free_number(dovecot, "imapsieve_mailbox", "_name", 1);
    snprintf(name, sizeof name, "%d_", rule);
    if (rule > 1)
        add_change(script, "imapsieve_mailbox1_", "imapsieve_mailbox", name);
}

static void match_config(struct buf *script, const struct config *config)
{
    if (config->hook.socket[0] != '\0' && strcmp(config->hook.socket, USUAL_HOOK_SOCKET) != 0)
        add_change(script, USUAL_HOOK_SOCKET, "", config->hook.socket);
    if (config->hook.spool[0] != '\0' && strcmp(config->hook.spool, USUAL_HOOK_SPOOL) != 0)
        add_change(script, USUAL_HOOK_SPOOL, "", config->hook.spool);
    if (strcmp(config->policy.header_prefix, "X-Spam") != 0)
        add_change(script, "header_prefix = X-Spam",
                   "header_prefix = ", config->policy.header_prefix);
}

static void install_scripts(struct advice *advice, const struct host *host)
{
    const struct dovecot *dovecot = &host->dovecot;
    const char *programs = dovecot_setting(dovecot, "sieve_execute_bin_dir");
    char folder[sizeof dovecot->file], copy[PATH_MAX];
    memcpy(folder, dovecot->file, sizeof folder);
    snprintf(copy, sizeof copy, "%s/conf.d/95-chaffd.conf", dirname(folder));
    advise_note(advice, "Two Sieve scripts file spam at delivery, and report moves into and out of "
                        "Junk. The first runs only if Dovecot delivers the mail, as over LMTP.");
    advise_line(advice, "apt install dovecot-sieve");
    advise_command(advice, "cp", dovecot->sample, copy, NULL);

    struct buf script = { 0 };
    if (dovecot->old_syntax)
        merge_settings(&script, dovecot);
    const char *prefix = dovecot_setting(dovecot, "namespace inbox/prefix");
    if (prefix[0] != '\0' && !span_starts_fold(span_of(prefix), "INBOX"))
        add_change(&script, "chaffd_prefix =", "& ", prefix);
    match_config(&script, &host->config);
    if (programs[0] != '\0') {
        add_change(&script, "sieve_execute_bin_dir = .*", "sieve_execute_bin_dir = ", programs);
        advise_command(advice, "ln", "-s", CHAFFD_LIBEXECDIR "/chaffd/chaffd-hook", programs, NULL);
    }
    if (script.len > 0) {
        advise_note(advice, "sed fits the copy to the settings that this host has already.");
        advise_command(advice, "sed", "-i", buf_text(&script), copy, NULL);
    }
    buf_free(&script);
    advise_command(advice, "doveadm", "-c", dovecot->file, "reload", NULL);
}

static void trust_mail_users(struct advice *advice, const struct host *host)
{
    struct refused_users refused;
    dovecot_find_refused(&host->dovecot, &host->config, host->mailbox, &refused);
    struct buf users = { 0 };
    buf_add_text(&users, host->config.hook.mailstore);
    for (size_t i = 0; i < refused.count; i++)
        buf_printf(&users, "%s%s", users.len > 0 ? ", " : "", refused.names[i]);
    if (refused.count > 0)
        advise_setting(advice, "hook.mailstore", buf_text(&users));
    buf_free(&users);
    if (refused.count > 1)
        advise_note(advice, "Mail belongs to several uids, and only some users were looked up. "
                            "hook.mailstore needs them all, and takes ranges such as 5000-5999. "
                            "Each of them can report for any user, so leave out shell accounts.");
    if (!refused.known)
        advise_note(advice, "chaffd refuses reports unless the mail user is in hook.mailstore, and "
                            "the userdb lists no users to look that up. While Dovecot runs, run "
                            "setup again with --mailbox USER.");
}

static void match_logins(struct advice *advice, const struct host *host)
{
    const struct config *config = &host->config;
    /* System users log in without a domain. */
    if (config->users.default_domain[0] == '\0' && host->postfix_error.kind == 0 &&
        host->dovecot.system_users && !host->dovecot.database_users &&
        !host->dovecot.static_users) {
        const char *domain = postfix_setting(&host->postfix, "mydomain");
        advise_setting(advice, "users.default_domain", domain);
        advise_note(advice,
                    "users.default_domain makes the login ann one with ann@%s. Change it "
                    "if your users get their mail at another domain.",
                    domain);
    }
}

static void offer_sign_in(struct advice *advice, const struct dovecot *dovecot)
{
    const char *port = dovecot_setting(dovecot, "service imap-login/inet_listener imap/port");
    struct span login = span_of(dovecot_setting(dovecot, "auth_username_format"));
    char url[64];
    snprintf(url, sizeof url, "imap://127.0.0.1%s%s", port[0] != '\0' ? ":" : "", port);
    advise_note(advice, "With http.imap, users sign in to the web page with their mail password.");
    if (span_has(login, "%n") || span_has(login, "%Ln") || span_has(login, "username"))
        advise_note(advice, "This Dovecot ignores the domain of a login, so read web.md in the "
                            "manual before you set it.");
    else if (strcmp(port, "0") == 0)
        advise_note(advice, "Set it to imaps://NAME, with the name in Dovecot's certificate.");
    else
        advise_setting(advice, "http.imap", url);
}

void advise_dovecot(struct advice *advice, const struct host *host)
{
    const struct config_hook *hook = &host->config.hook;
    advise_step(advice, "Dovecot");
    if (host->dovecot_error.kind != 0) {
        advise_note(advice, "%s. If it runs on another host, see dovecot.md in the manual.",
                    host->dovecot_error.text);
        return;
    }
    if (host->dovecot.sample == NULL) {
        advise_note(advice, "Dovecot is %s, and chaffd has settings only for 2.3 and 2.4.",
                    host->dovecot.version);
    } else if (dovecot_mention(&host->dovecot, DOVECOT_REPORT_SCRIPT) != NULL) {
        advise_note(advice, "It has chaffd's Sieve scripts already.");
    } else {
        install_scripts(advice, host);
    }
    match_logins(advice, host);
    advise_note(advice, "To have delivered mail moved when reports show that it was misfiled, try "
                        "`chaffctl sweep --dry-run`, and then enable chaffd-sweep.timer.");
    if (dovecot_is_remote(&host->dovecot))
        return;
    if (hook->socket[0] == '\0')
        advise_setting(advice, "hook.socket", USUAL_HOOK_SOCKET);
    if (hook->spool[0] == '\0')
        advise_setting(advice, "hook.spool", USUAL_HOOK_SPOOL);
    trust_mail_users(advice, host);
    if (host->config.http.imap[0] == '\0')
        offer_sign_in(advice, &host->dovecot);
}

/* The folder above every user's Maildir. False if mail is stored otherwise. */
static bool find_mail_root(const struct dovecot *dovecot, char root[PATH_MAX])
{
    struct span path = span_of(dovecot_setting(dovecot, "mail_location"));
    struct span driver = span_cut(&path, ':');
    if (!dovecot->old_syntax) {
        driver = span_of(dovecot_setting(dovecot, "mail_driver"));
        path = span_of(dovecot_setting(dovecot, "mail_path"));
    }
    if (!span_is(driver, "maildir"))
        return false;
    if (span_starts_fold(path, "~") || span_starts_fold(path, "%h") ||
        span_starts_fold(path, "%{home}")) {
        /* A database gives each user a home of its own choosing. */
        if (dovecot->database_users)
            return false;
        path = span_of(dovecot->system_users ? "/home/%u" : dovecot_setting(dovecot, "mail_home"));
        path = dovecot_user_field(dovecot, "home", path);
    }
    if (!span_starts_fold(path, "/") || !span_has(path, "/%"))
        return false;
    path = span_cut(&path, '%');
    snprintf(root, PATH_MAX, "%.*s", (int)path.len - 1, path.data);
    return root[0] != '\0';
}

void advise_training(struct advice *advice, const struct host *host)
{
    char root[PATH_MAX];
    advise_step(advice, "Training");
    advise_note(advice, "Teach it from the mail that you have, and then check every link.");
    if (host->dovecot_error.kind != 0) {
        advise_line(advice, "chaffctl import --spam SPAM-FOLDER --ham HAM-FOLDER");
    } else if (find_mail_root(&host->dovecot, root)) {
        advise_command(advice, "chaffctl", "import", "--dry-run", root, NULL);
        advise_command(advice, "chaffctl", "import", root, NULL);
    } else {
        advise_line(advice, "doveadm fetch -A 'user mailbox flags date.received size.physical "
                            "text' all | chaffctl import -");
    }
    if (host->mailbox != NULL)
        advise_command(advice, "chaffctl", "doctor", "--mailbox", host->mailbox, NULL);
    else
        advise_line(advice, "chaffctl doctor");
}
