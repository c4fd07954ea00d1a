#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/when.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/host/probe.h"
#include "tools/chaffctl/output.h"

#define SPOOL_MODE 03733
#define SPOOL_MAX_WAIT 300 /* seconds that a report may wait */

static const struct {
    const char *setting, *word;
} needed_words[] = {
    { "protocol imap/mail_plugins", "imap_sieve" },
    { "plugin/sieve_plugins", "sieve_imapsieve" },
    { "plugin/sieve_plugins", "sieve_extprograms" },
    { "plugin/sieve_global_extensions", "vnd.dovecot.execute" },
    { "plugin/sieve_global_extensions", "vnd.dovecot.environment" },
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
    set_fix(doctor, "Compare `doveconf -n` with " DOVECOT_SAMPLE ".");
    for (size_t i = 0; i < COUNT_OF(needed_words); i++)
        if (strstr(dovecot_setting(dovecot, needed_words[i].setting), needed_words[i].word) == NULL)
            return found(doctor, HEALTH_BROKEN, "%s lacks %s.", needed_words[i].setting,
                         needed_words[i].word);
    if (!script_exists(report) || (deliver != NULL && !script_exists(deliver)))
        return found(doctor, HEALTH_BROKEN, "The script %s is missing.",
                     script_exists(report) ? deliver : report);
    char hook[PATH_MAX];
    snprintf(hook, sizeof hook, "%s/chaffd-hook",
             dovecot_setting(dovecot, "plugin/sieve_execute_bin_dir"));
    if (access(hook, X_OK) != 0)
        return found(doctor, HEALTH_BROKEN, "Dovecot cannot run %s: %s.", hook, strerror(errno));
    if (deliver == NULL)
        return found(doctor, HEALTH_WARNING,
                     "Dovecot does not ask for each mailbox's own verdict.");
    return found(doctor, HEALTH_OK, "Dovecot reports moves, and files spam at delivery.");
}

static bool disagrees(struct doctor *doctor, const char *name, const char *key, const char *ours)
{
    char setting[64];
    snprintf(setting, sizeof setting, "plugin/sieve_env_chaffd_%s", name);
    const char *theirs = dovecot_setting(&doctor->host.dovecot, setting);
    if (theirs[0] == '\0' || strcmp(theirs, ours) == 0)
        return false;
    found(doctor, HEALTH_BROKEN, "sieve_env_chaffd_%s is %s, but %s is \"%s\".", name, theirs, key,
          ours);
    set_fix(doctor, "Make the two the same.");
    return true;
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
    if (!dovecot_is_supported(&host->dovecot))
        return found(doctor, HEALTH_SKIPPED, "Dovecot is %s, and only 2.3 is known.",
                     host->dovecot.version);
    enum health health = check_scripts(doctor);
    if (health == HEALTH_BROKEN ||
        disagrees(doctor, "socket", "hook.socket", config->hook.socket) ||
        disagrees(doctor, "spool", "hook.spool", config->hook.spool) ||
        disagrees(doctor, "header_prefix", "policy.header_prefix", config->policy.header_prefix))
        return HEALTH_BROKEN;
    if (dovecot_is_trusted(&host->dovecot, config))
        return health;
    set_fix(doctor, "Set hook.mailstore = %s, and reload chaffd.", host->dovecot.mail_user);
    return found(doctor, HEALTH_BROKEN,
                 "All mail belongs to the system user %s, whom chaffd refuses.",
                 host->dovecot.mail_user);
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
    const char *path = doctor->host.config.hook.spool;
    if (path[0] == '\0')
        return unset(doctor, "hook.spool", USUAL_HOOK_SPOOL);
    struct stat spool, state;
    struct error err;
    set_fix(doctor, "It must be a folder of chaffd's user, with mode %o, that all can reach.",
            SPOOL_MODE);
    if (!probe_permits(path, "", NULL, &err))
        return found(doctor, HEALTH_BROKEN, "%s.", err.text);
    if (stat(path, &spool) != 0 || stat(doctor->state, &state) != 0 ||
        spool.st_mode != (S_IFDIR | SPOOL_MODE) || spool.st_uid != state.st_uid)
        return found(doctor, HEALTH_BROKEN, "%s has the wrong mode or owner.", path);

    int64_t now = time(NULL), oldest = now;
    when_parse(span_of(field_text(doctor->stats, "spool.oldest")), now, &oldest, &err);
    set_fix(doctor, "Look for event=spool in chaffd's log. A shared mail user belongs in "
                    "hook.mailstore.");
    if (now - oldest > SPOOL_MAX_WAIT)
        return found(doctor, HEALTH_BROKEN, "A report has waited in the spool for %s.",
                     show_duration(now - oldest).text);
    long long refused = field_int(doctor->stats, "spool.refused");
    if (refused > 0)
        return found(doctor, HEALTH_BROKEN, "chaffd refused %lld spooled report%s since its start.",
                     refused, plural(refused));
    return found(doctor, HEALTH_OK, "Reports that wait: %lld.",
                 field_int(doctor->stats, "spool.waiting"));
}
