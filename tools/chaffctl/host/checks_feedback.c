#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/when.h"
#include "daemon/dovecot/format.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/host/probe.h"
#include "tools/chaffctl/output.h"

#define SPOOL_MAX_WAIT 300 /* seconds that a report may wait */

static const struct {
    const char *setting, *word;
} needed_words[] = {
    { "protocol imap/mail_plugins", "imap_sieve" },
    { "sieve_plugins", "sieve_imapsieve" },
    { "sieve_plugins", "sieve_extprograms" },
    { "sieve_global_extensions", "vnd.dovecot.execute" },
    { "sieve_global_extensions", "vnd.dovecot.environment" },
};

/* A location is [file:]PATH[;OPTION]... */
static bool script_exists(const char *location)
{
    char path[PATH_MAX];
    location += strncmp(location, "file:", 5) == 0 ? 5 : 0;
    snprintf(path, sizeof path, "%.*s", (int)strcspn(location, ";"), location);
    return access(path, F_OK) == 0;
}

static enum health check_scripts(struct doctor *doctor)
{
    const struct dovecot *dovecot = &doctor->host.dovecot;
    const char *report = dovecot_mention(dovecot, DOVECOT_REPORT_SCRIPT);
    const char *deliver = dovecot_mention(dovecot, DOVECOT_DELIVER_SCRIPT);
    set_fix(doctor, RUN_SETUP);
    if (report == NULL)
        return found(doctor, HEALTH_BROKEN, "Dovecot does not report moves to and from Junk.");
    set_fix(doctor, "Compare `doveconf -n` with %s.", dovecot->sample);
    for (size_t i = 0; i < COUNT_OF(needed_words); i++)
        if (!dovecot_lists(dovecot, needed_words[i].setting, needed_words[i].word))
            return found(doctor, HEALTH_BROKEN, "%s lacks %s.", needed_words[i].setting,
                         needed_words[i].word);
    if (!script_exists(report) || (deliver != NULL && !script_exists(deliver)))
        return found(doctor, HEALTH_BROKEN, "The script %s is missing.",
                     script_exists(report) ? deliver : report);
    char hook[PATH_MAX];
    snprintf(hook, sizeof hook, "%s/chaffd-hook",
             dovecot_setting(dovecot, "sieve_execute_bin_dir"));
    if (access(hook, X_OK) != 0)
        return found(doctor, HEALTH_BROKEN, "Dovecot cannot run %s: %s.", hook, strerror(errno));
    if (dovecot_lists(dovecot, "sieve_global_extensions", "special-use") &&
        dovecot_lists(dovecot, "sieve_extensions", "special-use") && dovecot->old_syntax &&
        !dovecot_lists(dovecot, "sieve_implicit_extensions", "special-use"))
        return found(doctor, HEALTH_WARNING,
                     "sieve_global_extensions closes special-use to users' own scripts.");
    if (deliver == NULL)
        return found(doctor, HEALTH_WARNING,
                     "Dovecot does not ask for each mailbox's own verdict.");
    return found(doctor, HEALTH_OK, "Dovecot reports moves, and files spam at delivery.");
}

static bool disagrees(struct doctor *doctor, const char *name, const char *key, const char *ours)
{
    const char *theirs = dovecot_script_setting(&doctor->host.dovecot, name);
    if (theirs[0] == '\0' || strcmp(theirs, ours) == 0)
        return false;
    found(doctor, HEALTH_BROKEN, "Dovecot's chaffd_%s is %s, but %s is \"%s\".", name, theirs, key,
          ours);
    set_fix(doctor, "Make the two the same.");
    return true;
}

static enum health check_mail_users(struct doctor *doctor, enum health otherwise)
{
    const struct host *host = &doctor->host;
    struct refused_users refused;
    dovecot_find_refused(&host->dovecot, &host->config, host->mailbox, &refused);
    if (refused.count > 0) {
        set_fix(doctor, "Add %s to hook.mailstore, and reload chaffd.",
                refused.count == 1 ? refused.names[0] : "them, or a range such as 5000-5999,");
        return found(doctor, HEALTH_BROKEN,
                     "Mail belongs to the system user %s%s, whose reports chaffd refuses.",
                     refused.names[0], refused.count > 1 ? " and others" : "");
    }
    if (refused.known)
        return otherwise;
    set_fix(doctor, "While Dovecot runs, name one of its users with --mailbox.");
    return found(doctor, HEALTH_WARNING,
                 "The userdb lists no users, so it is unknown whether chaffd takes their reports.");
}

enum health check_dovecot(struct doctor *doctor)
{
    const struct host *host = &doctor->host;
    const struct config *config = &host->config;
    if (host->dovecot_error.kind == ERROR_MISSING)
        return found(doctor, HEALTH_SKIPPED, "Dovecot is not installed.");
    if (host->dovecot_error.kind != 0) {
        set_fix(doctor, "Repair Dovecot's configuration, or name it with --dovecot-config.");
        return found(doctor, HEALTH_BROKEN, "%s", host->dovecot_error.text);
    }
    if (host->dovecot.sample == NULL)
        return found(doctor, HEALTH_SKIPPED, "Dovecot is %s, and only 2.3 and 2.4 are known.",
                     host->dovecot.version);
    enum health health = check_scripts(doctor);
    if (health == HEALTH_BROKEN ||
        disagrees(doctor, "header_prefix", "policy.header_prefix", config->policy.header_prefix))
        return HEALTH_BROKEN;
    if (dovecot_is_remote(&host->dovecot))
        return health;
    if (disagrees(doctor, "socket", "hook.socket", config->hook.socket) ||
        disagrees(doctor, "spool", "hook.spool", config->hook.spool))
        return HEALTH_BROKEN;
    return check_mail_users(doctor, health);
}

static enum health check_token_file(struct doctor *doctor)
{
    const char *path = dovecot_script_setting(&doctor->host.dovecot, "token_file");
    struct stat file;
    set_fix(doctor, "It must hold a token of the role mailstore, for the mail user alone to read.");
    if (stat(path, &file) != 0)
        return found(doctor, HEALTH_BROKEN, "chaffd_token_file \"%s\": %s.", path, strerror(errno));
    if (file.st_mode & (S_IROTH | S_IWOTH))
        return found(doctor, HEALTH_BROKEN, "%s is open to every user of this host.", path);
    return found(doctor, HEALTH_OK, "The hook has a token for %s.",
                 dovecot_script_setting(&doctor->host.dovecot, "url"));
}

static enum health report_waiting(struct doctor *doctor, long long count, int64_t age)
{
    if (age > SPOOL_MAX_WAIT)
        return found(doctor, HEALTH_BROKEN, "A report has waited in the spool for %s.",
                     show_duration(age).text);
    return found(doctor, HEALTH_OK, "Reports that wait: %lld.", count);
}

static enum health check_hooks_own_spool(struct doctor *doctor)
{
    const char *path = dovecot_script_setting(&doctor->host.dovecot, "spool");
    struct stat info;
    set_fix(doctor, "With chaffd_url, it must be a folder of the mail user, closed to others.");
    if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode) || (info.st_mode & S_IWOTH))
        return found(doctor, HEALTH_BROKEN, "chaffd_spool \"%s\" is missing or open to all.", path);
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/" SPOOL_REPORT_PREFIX "*", path);
    glob_t reports = { 0 };
    bool any = glob(pattern, 0, NULL, &reports) == 0 && stat(reports.gl_pathv[0], &info) == 0;
    long long count = (long long)reports.gl_pathc;
    globfree(&reports);
    set_fix(doctor, "Run `chaffd-hook flush` with the scripts' options; it says what is wrong.");
    return report_waiting(doctor, count, any ? time(NULL) - info.st_mtime : 0);
}

static enum health unset(struct doctor *doctor, const char *key, const char *usual)
{
    set_fix(doctor, "Set %s = %s, and restart chaffd.", key, usual);
    bool needed = doctor->host.dovecot_error.kind == 0 &&
                  dovecot_mention(&doctor->host.dovecot, DOVECOT_REPORT_SCRIPT) != NULL;
    return found(doctor, needed ? HEALTH_BROKEN : HEALTH_SKIPPED, "%s is not set.", key);
}

enum health check_hook(struct doctor *doctor)
{
    if (dovecot_is_remote(&doctor->host.dovecot))
        return check_token_file(doctor);
    const char *path = doctor->host.config.hook.socket;
    if (path[0] == '\0')
        return unset(doctor, "hook.socket", USUAL_HOOK_SOCKET);
    struct listen_address address = { .kind = ADDRESS_UNIX };
    snprintf(address.name, sizeof address.name, "%.*s", ADDRESS_MAX_PATH, path);
    struct error err;
    set_fix(doctor, "Restart chaffd. The socket needs mode 0666, and its folders 0755.");
    if (!probe_permits(path, "", NULL, &err))
        return found(doctor, HEALTH_BROKEN, "%s.", err.text);
    if (!probe_connect(&address, &err))
        return found(doctor, HEALTH_BROKEN, "%s: %s.", path, err.text);
    return found(doctor, HEALTH_OK, "Mail users can reach %s.", path);
}

enum health check_spool(struct doctor *doctor)
{
    if (dovecot_is_remote(&doctor->host.dovecot))
        return check_hooks_own_spool(doctor);
    const char *path = doctor->host.config.hook.spool;
    if (path[0] == '\0')
        return unset(doctor, "hook.spool", USUAL_HOOK_SPOOL);
    struct stat spool, state;
    struct error err;
    set_fix(doctor, "It must be a folder of chaffd's user, with mode %o, that all can reach.",
            SPOOL_FOLDER_MODE);
    if (!probe_permits(path, "", NULL, &err))
        return found(doctor, HEALTH_BROKEN, "%s.", err.text);
    if (stat(path, &spool) != 0 || stat(doctor->state, &state) != 0 ||
        spool.st_mode != (S_IFDIR | SPOOL_FOLDER_MODE) || spool.st_uid != state.st_uid)
        return found(doctor, HEALTH_BROKEN, "%s has the wrong mode or owner.", path);

    int64_t now = time(NULL), oldest = now;
    when_parse(span_of(field_text(doctor->stats, "spool.oldest")), now, &oldest, &err);
    set_fix(doctor, "Look for event=spool in chaffd's log. A shared mail user belongs in "
                    "hook.mailstore.");
    long long refused = field_int(doctor->stats, "spool.refused");
    if (refused > 0)
        return found(doctor, HEALTH_BROKEN, "chaffd refused %lld spooled report%s since its start.",
                     refused, plural(refused));
    return report_waiting(doctor, field_int(doctor->stats, "spool.waiting"), now - oldest);
}
