/* How the filter is doing, for the site or for one user. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "report/parts.h"
#include "report/period.h"
#include "report/training.h"
#include "report/upstream.h"
#include "report/warnings.h"

#define STATS_DEFAULT_DAYS 30

/* All that goes into one report; too large for a thread's stack. */
struct stats {
    struct filter *filter;
    struct config config;
    int64_t days;
    struct period period;
    struct comparison comparison;
    struct site_facts facts;
    ARRAY_OF(struct user_info) labellers;
    json_t *nodes;
};

struct counters {
    int64_t scanned, spam, ham, last_feedback;
    bool trained;
};

static json_t *counters_json(struct counters counters, int64_t now)
{
    int64_t last = counters.last_feedback;

    return json_pack("{sI s{sI sI} sb so so}", "scanned", (json_int_t)counters.scanned, "learned",
                     "spam", (json_int_t)counters.spam, "ham", (json_int_t)counters.ham, "trained",
                     counters.trained, "last_feedback", report_time(last), "seconds_since_feedback",
                     last == 0 ? json_null() : json_integer(now > last ? now - last : 0));
}

static struct counters site_counters(const struct filter_status *status)
{
    return (struct counters){ status->scanned, status->counts.learned[LABEL_SPAM],
                              status->counts.learned[LABEL_HAM], status->counts.last_feedback,
                              status->trained };
}

json_t *report_counters(struct filter *filter, struct error *err)
{
    struct filter_status status;

    filter_status(filter, &status);
    return or_no_memory(counters_json(site_counters(&status), filter_now(filter)), err);
}

/* What the site's stats and a user's have in common. */
static json_t *common_json(const struct stats *stats, struct counters counters, double spam)
{
    const struct config_policy *policy = &stats->config.policy;
    json_t *thresholds =
        json_pack("{s{sf sf so so so}}", "thresholds", "unsure", fmin(policy->unsure, spam), "spam",
                  spam, "tag", report_threshold(policy->tag), "hold",
                  report_threshold(policy->hold), "reject", report_threshold(policy->reject));

    return report_merge(
        report_merge(counters_json(counters, stats->facts.now), period_json(&stats->period)),
        thresholds);
}

static void note_node(void *context, const struct store_node *node)
{
    struct stats *stats = context;

    stats->facts.nodes_behind += node->lag >= WARN_NODE_LAG;
    report_append(&stats->nodes, json_pack("{so sI sI so}", "name", report_text(node->name),
                                           "position", (json_int_t)node->position, "lag",
                                           (json_int_t)node->lag, "seen", report_time(node->seen)));
}

static bool read_site(struct stats *stats, struct error *err)
{
    return filter_usage(stats->filter, &stats->facts.usage, err) &&
           filter_nodes(stats->filter, note_node, stats, err) &&
           (!stats->config.policy.upstream ||
            comparison_count(&stats->comparison, stats->filter, stats->period.first_day * WHEN_DAY,
                             err));
}

static bool read_store(struct stats *stats, const char *user, struct error *err)
{
    return period_count(&stats->period, stats->filter, user, stats->facts.now, stats->days, err) &&
           (user != NULL || read_site(stats, err));
}

/* It counts as much of their mail of those days as history still holds. */
static json_t *user_stats(struct stats *stats, const char *user, struct error *err)
{
    struct user_info account;

    if (!read_store(stats, user, err))
        return NULL;
    filter_user(stats->filter, user, &account);

    double own = account.settings.threshold;
    const int64_t *total = stats->period.total;
    struct counters counters = { total[VERDICT_HAM] + total[VERDICT_UNSURE] + total[VERDICT_SPAM],
                                 account.spam, account.ham, account.last_feedback,
                                 stats->facts.status.trained };
    return or_no_memory(common_json(stats, counters, own > 0 ? own : stats->config.policy.spam),
                        err);
}

static int most_labels_first(const void *left, const void *right)
{
    const struct user_info *a = left, *b = right;
    int64_t more = b->spam + b->ham - a->spam - a->ham;
    return more != 0 ? (more > 0) - (more < 0) : strcmp(a->user, b->user);
}

static void note_account(void *context, const struct user_info *account)
{
    struct stats *stats = context;
    struct site_facts *facts = &stats->facts;

    /* Making them personal-only is the cure, so it ends the warning. */
    if (account->contrarian && !account->settings.personal_only &&
        facts->contrarian_count < WARN_MAX_CONTRARIANS)
        memcpy(facts->contrarians[facts->contrarian_count++], account->user, USER_SIZE);

    if (account->spam + account->ham > 0)
        array_add(&stats->labellers, *account);
}

static json_t *sizes_json(const struct site_facts *facts)
{
    const struct filter_status *status = &facts->status;
    const struct store_usage *usage = &facts->usage;

    return json_pack("{s{sI sI sI sI sI} s{sI sI sI sI}}", "model", "features",
                     (json_int_t)status->model_features, "bytes", (json_int_t)status->model_bytes,
                     "position", (json_int_t)status->counts.position, "spam",
                     (json_int_t)status->counts.site[LABEL_SPAM], "ham",
                     (json_int_t)status->counts.site[LABEL_HAM], "database", "bytes",
                     (json_int_t)usage->database_bytes, "wal_bytes", (json_int_t)usage->wal_bytes,
                     "history_bytes", (json_int_t)usage->history_bytes, "free_disk_bytes",
                     (json_int_t)usage->free_disk_bytes);
}

static json_t *site_json(struct stats *stats)
{
    const struct filter_status *status = &stats->facts.status;
    json_t *json = common_json(stats, site_counters(status), stats->config.policy.spam);
    json_t *busiest = stats->labellers.failed ? NULL : json_array();
    array_sort(&stats->labellers, most_labels_first);
    for (size_t i = 0; i < stats->labellers.count && i < STATS_MAX_USERS; i++)
        report_append(&busiest, report_user(&stats->labellers.items[i]));
    json = report_merge(json, sizes_json(&stats->facts));
    json = report_merge(
        json, json_pack("{so so}", "training", training_json(status, &stats->config), "upstream",
                        stats->config.policy.upstream ? comparison_json(&stats->comparison)
                                                      : json_null()));
    json = report_merge(json, json_pack("{s{sI sI sI}}", "outgoing", "ham",
                                        (json_int_t)status->outgoing[false], "spam",
                                        (json_int_t)status->outgoing[true], "alarms",
                                        (json_int_t)stats->facts.alarms.count));
    return report_merge(
        json, json_pack("{ss sI sb sb sb sI so sO so}", "version", CHAFFD_VERSION, "users",
                        (json_int_t)status->users, "shadow", stats->config.policy.shadow,
                        "rebuilding", status->rebuilding, "needs_retrain", status->needs_retrain,
                        "learned_from_silence", (json_int_t)status->counts.weak[SOURCE_SILENCE],
                        "feedback_by_user", busiest, "nodes", stats->nodes, "warnings",
                        warnings_json(&stats->facts)));
}

static json_t *site_stats(struct stats *stats, struct error *err)
{
    struct error unreadable;
    json_t *json = NULL;

    stats->nodes = json_array();
    stats->facts.config = &stats->config;
    stats->facts.read_error = read_store(stats, NULL, &unreadable) ? NULL : unreadable.text;
    stats->facts.outgoing =
        stats->config.policy.shadow ? OUTGOING_WARN : stats->config.policy.outgoing;
    if (filter_users(stats->filter, note_account, stats, err) &&
        filter_alarms(stats->filter, &stats->facts.alarms, err))
        json = or_no_memory(site_json(stats), err);
    stats->facts.read_error = NULL;
    json_decref(stats->nodes);
    array_free(&stats->labellers);
    array_free(&stats->facts.alarms);
    return json;
}

json_t *report_stats(struct filter *filter, const char *user, int64_t days, struct error *err)
{
    if (days < 0 || days > STATS_MAX_DAYS) {
        error_format(err, ERROR_INVALID, "stats cover from 1 to %d days", STATS_MAX_DAYS);
        return NULL;
    }
    struct stats *stats = or_no_memory(calloc(1, sizeof *stats), err);
    if (stats == NULL)
        return NULL;

    stats->filter = filter;
    stats->facts.now = filter_now(filter);
    filter_status(filter, &stats->facts.status);
    filter_config(filter, &stats->config);
    stats->days = days != 0 ? days : STATS_DEFAULT_DAYS;

    user = span_of(user).len > 0 ? user : NULL;
    json_t *json = user != NULL ? user_stats(stats, user, err) : site_stats(stats, err);
    free(stats);
    return json != NULL ? or_no_memory(report_merge(json, second_look_json(filter, user)), err)
                        : NULL;
}
