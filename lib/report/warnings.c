#include "report/warnings.h"

#include <inttypes.h>

#include "report/training.h"

#define MEGABYTE (INT64_C(1) << 20)

/* Takes over the text. Only a warning about one user has `user`. */
static void warn(json_t **list, const char *code, json_t *text, const char *fix, const char *user)
{
    report_append(
        list, json_pack("{ss so ss ss*}", "code", code, "text", text, "fix", fix, "user", user));
}

static void warn_of_store(json_t **list, const struct site_facts *facts)
{
    const struct store_usage *usage = &facts->usage;
    const char *check_store = "Check the disk, and PostgreSQL if it is used; run chaffctl doctor.";

    if (facts->status.store_error.text[0] != '\0')
        warn(list, "store_failing",
             json_sprintf("The database cannot be written: %s.", facts->status.store_error.text),
             check_store, NULL);
    if (facts->read_error != NULL)
        warn(list, "store_unreadable",
             json_sprintf("The database cannot be read: %s.", facts->read_error), check_store,
             NULL);
    else if (usage->free_disk_bytes < WARN_FREE_BYTES ||
             usage->free_disk_bytes < usage->database_bytes)
        warn(list, "low_disk",
             json_sprintf("Only %" PRId64 " MB are free on the disk.",
                          usage->free_disk_bytes / MEGABYTE),
             "Free some space, or lower history.max_size.", NULL);
    if (facts->status.history_dropped > 0)
        warn(list, "history_dropped",
             json_sprintf("Scans left out of history since the start: "
                          "%" PRId64 ". They were judged as usual.",
                          facts->status.history_dropped),
             "Check that the disk is neither full nor too slow.", NULL);
    if (facts->nodes_behind > 0)
        warn(list, "node_behind",
             json_sprintf("Servers that lack %d or more ledger entries: %zu.", WARN_NODE_LAG,
                          facts->nodes_behind),
             "Check that each runs and can reach PostgreSQL.", NULL);
}

static void warn_of_logins(json_t **list, const struct site_facts *facts)
{
    const char *fate = facts->outgoing == OUTGOING_HOLD    ? "is held"
                       : facts->outgoing == OUTGOING_DEFER ? "is deferred"
                                                           : "still goes out";

    for (size_t i = 0; i < facts->alarms.count && i < WARN_MAX_ALARMS; i++)
        warn(list, "outgoing_spam",
             json_sprintf("The login %s has sent a burst of spam to strangers. Its mail %s.",
                          facts->alarms.items[i].login, fate),
             "Change its password and look at the mail queue, then run chaffctl alarm clear.",
             facts->alarms.items[i].login);
}

static json_t *history_full_text(const struct site_facts *facts)
{
    const struct largest *most = &facts->usage.in_history;

    return json_sprintf("History is full. Scans deleted early since the start: %" PRId64
                        ". Mail to %s%s takes most, %" PRId64 " MB.",
                        facts->status.trimmed_early,
                        most->user[0] != '\0' ? most->user : "no named user",
                        most->others > 0 ? " with others" : "", most->bytes / MEGABYTE);
}

static void warn_of_room(json_t **list, const struct site_facts *facts)
{
    const struct largest *fullest = &facts->usage.in_ledger;

    if (facts->status.trimmed_early > 0 &&
        facts->now - facts->status.trimmed_early_at < WARN_HISTORY_FULL_TIME)
        warn(list, "history_full", history_full_text(facts),
             "Look for a flood of mail. Otherwise raise history.max_size, or lower history.keep.",
             NULL);
    if (fullest->bytes > facts->config->users.max_size / 100 * WARN_USER_FULL_PERCENT)
        warn(list, "user_full",
             json_sprintf("The reports and settings of %s take %" PRId64
                          "%% of users.max_size. At 100%%, more are refused.",
                          fullest->user, fullest->bytes * 100 / facts->config->users.max_size),
             "Look at their reports. If those are honest, raise users.max_size.", fullest->user);
}

static json_t *quiet_text(const struct site_facts *facts)
{
    int64_t last = facts->status.counts.last_feedback;

    if (last == 0)
        return json_string("Mail is being scanned, but no feedback has ever arrived.");
    return json_sprintf("No feedback has arrived for %" PRId64 " days.",
                        (facts->now - last) / WHEN_DAY);
}

static void warn_of_learning(json_t **list, const struct site_facts *facts)
{
    const struct filter_status *status = &facts->status;

    for (size_t i = 0; i < facts->contrarian_count; i++)
        warn(list, "contrarian",
             json_sprintf("Many reports of %s go against everyone else's labels.",
                          facts->contrarians[i]),
             "Look at their reports; undo them, or set the user to personal-only.",
             facts->contrarians[i]);
    if (!status->trained)
        warn(list, "untrained", training_text(status, facts->config),
             training_advice(status, facts->config), NULL);
    if (status->scanned > 0 && facts->now - status->counts.last_feedback >= WARN_QUIET_TIME)
        warn(list, "no_feedback", quiet_text(facts),
             "Check the feedback hook with chaffctl doctor.", NULL);
    if (status->needs_retrain)
        warn(list, "needs_retrain",
             json_string("The learning settings have changed since the "
                         "model was built."),
             "Run chaffctl retrain.", NULL);
}

json_t *warnings_json(const struct site_facts *facts)
{
    json_t *list = json_array();

    warn_of_logins(&list, facts);
    warn_of_store(&list, facts);
    warn_of_room(&list, facts);
    warn_of_learning(&list, facts);
    return list;
}
