#include <string.h>

#include "report/warnings.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/checks.h"
#include "tools/chaffctl/output.h"

/* Adopts the daemon's warning with this code, if it has one. */
static bool is_warned(struct doctor *doctor, const char *code)
{
    const json_t *warning;
    FOR_EACH (warning, field(doctor->stats, "warnings")) {
        if (strcmp(field_text(warning, "code"), code) != 0)
            continue;
        found(doctor, HEALTH_BROKEN, "%s", field_text(warning, "text"));
        set_fix(doctor, "%s", field_text(warning, "fix"));
        return true;
    }
    return false;
}

enum health check_daemon(struct doctor *doctor)
{
    const char *version = field_text(doctor->stats, "version");
    if (strcmp(version, CHAFFD_VERSION) != 0) {
        set_fix(doctor, "After an upgrade, run `systemctl restart chaffd`.");
        return found(doctor, HEALTH_WARNING, "chaffd is %s, but chaffctl is " CHAFFD_VERSION ".",
                     version);
    }
    if (field_flag(doctor->stats, "shadow")) {
        set_fix(doctor, "When you trust its verdicts, set policy.shadow = no.");
        return found(doctor, HEALTH_WARNING, "chaffd is in shadow mode, so it marks no mail.");
    }
    return found(doctor, HEALTH_OK, "chaffd %s answers.", version);
}

enum health check_database(struct doctor *doctor)
{
    if (is_warned(doctor, "store_failing") || is_warned(doctor, "store_unreadable")) {
        set_fix(doctor,
                "Check the disk, and PostgreSQL if it is used; chaffd's log has the cause.");
        return HEALTH_BROKEN;
    }
    if (is_warned(doctor, "history_dropped") || is_warned(doctor, "history_full") ||
        is_warned(doctor, "user_full"))
        return HEALTH_WARNING;
    return found(doctor, HEALTH_OK, "It holds %s.",
                 show_size(field_int(doctor->stats, "database.bytes")).text);
}

enum health check_nodes(struct doctor *doctor)
{
    const json_t *nodes = field(doctor->stats, "nodes"), *node;
    if (json_array_size(nodes) == 0)
        return found(doctor, HEALTH_SKIPPED, "No other server shares the ledger.");
    bool behind = is_warned(doctor, "node_behind");
    struct buf lags = { 0 };
    FOR_EACH (node, nodes)
        buf_printf(&lags, "%s%s %lld", lags.len > 0 ? ", " : "", field_text(node, "name"),
                   field_int(node, "lag"));
    found(doctor, HEALTH_OK, "Lag in ledger entries: %s.", buf_text(&lags));
    buf_free(&lags);
    return behind ? HEALTH_BROKEN : HEALTH_OK;
}

enum health check_disk(struct doctor *doctor)
{
    if (is_warned(doctor, "low_disk"))
        return HEALTH_BROKEN;
    return found(doctor, HEALTH_OK, "%s are free.",
                 show_size(field_int(doctor->stats, "database.free_disk_bytes")).text);
}

enum health check_training(struct doctor *doctor)
{
    if (is_warned(doctor, "untrained"))
        return HEALTH_BROKEN;
    if (is_warned(doctor, "needs_retrain") || is_warned(doctor, "contrarian"))
        return HEALTH_WARNING;
    const char *advice = field_text(doctor->stats, "training.advice");
    return found(doctor, HEALTH_OK, "%s%s%s", field_text(doctor->stats, "training.text"),
                 advice[0] != '\0' ? " " : "", advice);
}

enum health check_feedback(struct doctor *doctor)
{
    const json_t *quiet = field(doctor->stats, "seconds_since_feedback");
    int64_t seconds = (int64_t)json_number_value(quiet);
    bool recent = quiet != NULL && seconds < WARN_QUIET_TIME;
    if (!recent)
        set_fix(doctor, "Move a message to Junk, and look for it with `chaffctl feedback list`. If "
                        "it is missing, Dovecot's log says why.");
    if (quiet == NULL)
        return found(doctor, HEALTH_BROKEN, "No feedback has ever arrived.");
    return found(doctor, recent ? HEALTH_OK : HEALTH_BROKEN, "The last feedback came %s ago.",
                 show_duration(seconds).text);
}
