#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/host/forgeries.h"
#include "tools/chaffctl/host/probe.h"
#include "tools/chaffctl/host/program.h"

static bool is_exposed(struct doctor *doctor, const char *name)
{
    char path[PATH_MAX];
    struct stat info;
    snprintf(path, sizeof path, "%s/%s", doctor->state, name);
    if (stat(path, &info) != 0 || !(info.st_mode & (S_IROTH | S_IWOTH)))
        return false;
    found(doctor, HEALTH_BROKEN, "%s is open to every user of this host.", path);
    set_fix(doctor, "Close it with `chmod o=`.");
    return true;
}

enum health check_sockets(struct doctor *doctor)
{
    const struct host *host = &doctor->host;
    if (is_exposed(doctor, "control.sock") || is_exposed(doctor, "admin.token") ||
        is_exposed(doctor, "chaffd.db"))
        return HEALTH_BROKEN;
    struct error err;
    if (host->milter.kind == ADDRESS_UNIX && host->postfix_error.kind == 0 &&
        !probe_permits(host->milter.name, postfix_setting(&host->postfix, "queue_directory"),
                       postfix_setting(&host->postfix, "mail_owner"), &err)) {
        set_fix(doctor, "Give the socket's folder the group postfix and mode 2750, set "
                        "server.socket_mode = 0660, and restart chaffd.");
        return found(doctor, HEALTH_BROKEN, "Postfix cannot use the milter's socket: %s.",
                     err.text);
    }
    return found(doctor, HEALTH_OK, "Sockets and state are open to those who need them.");
}

static enum health check_bypass(struct doctor *doctor)
{
    const struct postfix *postfix = &doctor->host.postfix;
    if (postfix->service[0] == '\0') {
        set_fix(doctor, "Add one, or on a host that takes no mail use --skip postfix.");
        return found(doctor, HEALTH_BROKEN, "master.cf has no smtpd service.");
    }
    if (words_have(postfix_setting(postfix, "receive_override_options"), "no_milters")) {
        set_fix(doctor, "Take no_milters out of receive_override_options.");
        return found(doctor, HEALTH_BROKEN, "The service %s has milters off.", postfix->service);
    }
    if (postfix_setting(postfix, "smtpd_proxy_filter")[0] != '\0') {
        set_fix(doctor, "Set smtpd_milters on the smtpd behind the proxy, and use --skip postfix.");
        return found(doctor, HEALTH_BROKEN, "With smtpd_proxy_filter, milters get no message.");
    }
    return HEALTH_OK;
}

static enum health check_listing(struct doctor *doctor, int place)
{
    const struct host *host = &doctor->host;
    const struct postfix *postfix = &host->postfix;
    set_fix(doctor, RUN_SETUP);
    if (place < 0 && postfix_find_meant_milter(postfix, &host->milter) >= 0)
        return found(doctor, HEALTH_BROKEN, "smtpd runs in a chroot, where %s does not exist.",
                     host->milter.name);
    if (place < 0)
        return found(doctor, HEALTH_BROKEN, "smtpd_milters%s does not name chaffd, which is at %s.",
                     postfix_overrides(postfix, "smtpd_milters") ? ", as master.cf sets it," : "",
                     host->config.server.milter);
    for (size_t i = (size_t)place + 1; i < postfix->milter_count; i++)
        if (postfix_milter_informs(&postfix->milters[i]))
            return found(doctor, HEALTH_BROKEN, "chaffd comes before %.*s, and misses its results.",
                         (int)postfix->milters[i].text.len, postfix->milters[i].text.data);
    if (!postfix_delimiters_known(postfix, host->config.users.delimiters))
        return found(
            doctor, HEALTH_BROKEN, "recipient_delimiter is \"%s\", but users.delimiters is \"%s\".",
            postfix_setting(postfix, "recipient_delimiter"), host->config.users.delimiters);

    struct span action = postfix->milters[place].default_action;
    bool defers = span_is_fold(action, "tempfail") || span_is_fold(action, "shutdown");
    if (span_is_fold(action, "accept") || (defers && host->config.server.defer_on_failure))
        return found(doctor, HEALTH_OK, "%s passes mail to chaffd.", postfix->service);
    return found(doctor, span_is_fold(action, "reject") ? HEALTH_BROKEN : HEALTH_WARNING,
                 "default_action is %.*s, so no mail gets through while chaffd is down.",
                 (int)action.len, action.len > 0 ? action.data : "");
}

enum health check_postfix(struct doctor *doctor)
{
    const struct host *host = &doctor->host;
    if (host->postfix_error.kind == ERROR_MISSING)
        return found(doctor, HEALTH_SKIPPED, "Postfix is not installed.");
    if (host->postfix_error.kind != 0) {
        set_fix(doctor, "Repair Postfix's configuration, or name it with --postfix-config.");
        return found(doctor, HEALTH_BROKEN, "%s", host->postfix_error.text);
    }
    enum health health = check_bypass(doctor);
    return health != HEALTH_OK
               ? health
               : check_listing(doctor, postfix_find_milter(&host->postfix, &host->milter));
}

enum health check_milter(struct doctor *doctor)
{
    const struct config *config = &doctor->host.config;
    if (doctor->host.milter.kind == ADDRESS_OFF)
        return found(doctor, HEALTH_SKIPPED, "server.milter is off.");
    char flag[CONFIG_TEXT_SIZE + 8];
    snprintf(flag, sizeof flag, "%s-Flag", config->policy.header_prefix);
    struct probe_message message = { "doctor.invalid", flag, "NO", GTUBE };
    struct milter_result result;
    struct error err;
    set_fix(doctor, "Restart chaffd, and read its log with `journalctl -u chaffd`.");
    if (!probe_milter(&doctor->host.milter, &message, &result, &err))
        return found(doctor, HEALTH_BROKEN, "%s: %s.", config->server.milter, err.text);
    if (config->policy.shadow)
        return found(doctor, HEALTH_OK, "A test message passed, unmarked as shadow mode has it.");
    if (result.verdict != 'c' && result.verdict != 'a' && config->policy.reject > 0)
        return found(doctor, HEALTH_OK, "A test spam was refused.");
    if (strcmp(result.added, "YES") != 0 || !result.removed_header)
        return found(doctor, HEALTH_BROKEN, "A test spam did not get %s: YES.", flag);
    return found(doctor, HEALTH_OK, "A test spam was marked, and lost its forged verdict.");
}

enum health check_authentication(struct doctor *doctor)
{
    const struct host *host = &doctor->host;
    const char *trusted = host->config.policy.authserv_id;
    if (trusted[0] == '\0')
        return found(doctor, HEALTH_SKIPPED, "No Authentication-Results header is trusted.");
    if (!host->config.policy.authserv_stripped) {
        set_fix(doctor, RUN_SETUP);
        return host->postfix_error.kind != 0
                   ? found(doctor, HEALTH_OK, "Only passes above your own Received field count.")
                   : found(doctor, HEALTH_WARNING,
                           "The milter believes no pass of %s, since it may be forged.", trusted);
    }
    if (host->postfix_error.kind != 0) {
        set_fix(doctor, "See for yourself that your MTA removes them from arriving mail.");
        return found(doctor, HEALTH_WARNING, "Without Postfix, forged results of %s go untested.",
                     trusted);
    }
    int place = postfix_find_milter(&host->postfix, &host->milter);
    const char *method =
        forgeable_method(host, trusted, place < 0 ? host->postfix.milter_count : (size_t)place);
    if (method == NULL)
        return found(doctor, HEALTH_OK, "Forged Authentication-Results of %s do not count.",
                     trusted);
    set_fix(doctor, RUN_SETUP " Or unset policy.authserv_stripped.");
    return found(doctor, HEALTH_BROKEN,
                 "Nothing removes every forged %s=pass in Authentication-Results of %s, so anyone "
                 "can pass for an allowed sender.",
                 method, trusted);
}
