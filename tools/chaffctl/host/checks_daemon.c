#include <string.h>

#include "report/warnings.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/output.h"

/* Adopts the daemon's warning with this code, if it has one. */
static bool is_warned(struct examination *exam, const char *code)
{
    const json_t *warning;
    FOR_EACH(warning, field(exam->stats, "warnings"))
    {
        if (strcmp(field_text(warning, "code"), code) != 0)
            continue;
        found(exam, HEALTH_BROKEN, "%s", field_text(warning, "text"));
        prescribe(exam, "%s", field_text(warning, "fix"));
        return true;
    }
    return false;
}

enum health check_daemon(struct examination *exam)
{
    const char *version = field_text(exam->stats, "version");
    if (strcmp(version, CHAFFD_VERSION) != 0) {
        prescribe(exam, "After an upgrade, run `systemctl restart chaffd`.");
        return found(exam, HEALTH_WARNING, "chaffd is %s, but chaffctl is " CHAFFD_VERSION ".",
                     version);
    }
    if (field_flag(exam->stats, "shadow")) {
        prescribe(exam, "When you trust its verdicts, set policy.shadow = no.");
        return found(exam, HEALTH_WARNING, "chaffd is in shadow mode, so it marks no mail.");
    }
    return found(exam, HEALTH_OK, "chaffd %s answers.", version);
}

enum health check_database(struct examination *exam)
{
    if (is_warned(exam, "store_failing") || is_warned(exam, "store_unreadable")) {
        prescribe(exam,
                  "Check the disk, and PostgreSQL if it is used; chaffd's log has the cause.");
        return HEALTH_BROKEN;
    }
    if (is_warned(exam, "history_dropped"))
        return HEALTH_WARNING;
    return found(exam, HEALTH_OK, "It holds %s.",
                 show_size(field_int(exam->stats, "database.bytes")).text);
}

enum health check_nodes(struct examination *exam)
{
    const json_t *nodes = field(exam->stats, "nodes"), *node;
    if (json_array_size(nodes) == 0)
        return found(exam, HEALTH_SKIPPED, "No other server shares the ledger.");
    bool behind = is_warned(exam, "node_behind");
    struct buf lags = { 0 };
    FOR_EACH(node, nodes)
    buf_printf(&lags, "%s%s %lld", lags.len > 0 ? ", " : "", field_text(node, "name"),
               field_int(node, "lag"));
    found(exam, HEALTH_OK, "Lag in ledger entries: %s.", buf_text(&lags));
    buf_free(&lags);
    return behind ? HEALTH_BROKEN : HEALTH_OK;
}

enum health check_disk(struct examination *exam)
{
    if (is_warned(exam, "low_disk"))
        return HEALTH_BROKEN;
    return found(exam, HEALTH_OK, "%s are free.",
                 show_size(field_int(exam->stats, "database.free_disk_bytes")).text);
}

enum health check_training(struct examination *exam)
{
    if (is_warned(exam, "untrained"))
        return HEALTH_BROKEN;
    if (is_warned(exam, "needs_retrain") || is_warned(exam, "contrarian"))
        return HEALTH_WARNING;
    return found(exam, HEALTH_OK, "The site has learned %lld spam and %lld ham.",
                 field_int(exam->stats, "learned.spam"), field_int(exam->stats, "learned.ham"));
}

enum health check_feedback(struct examination *exam)
{
    const json_t *quiet = field(exam->stats, "seconds_since_feedback");
    int64_t seconds = (int64_t)json_number_value(quiet);
    bool recent = quiet != NULL && seconds < WARN_QUIET_TIME;
    if (!recent)
        prescribe(exam, "Move a message to Junk, and look for it with `chaffctl feedback list`. If "
                        "it is missing, Dovecot's log says why.");
    if (quiet == NULL)
        return found(exam, HEALTH_BROKEN, "No feedback has ever arrived.");
    return found(exam, recent ? HEALTH_OK : HEALTH_BROKEN, "The last feedback came %s ago.",
                 show_duration(seconds).text);
}
