/* /metrics, in Prometheus's text format. No label holds anything from mail, and only an alarm
 * names a user. */
#include "base/text.h"
#include "daemon/dovecot/spool.h"
#include "daemon/http/api/handlers.h"
#include "filter/outgoing.h"
#include "filter/sweep.h"

#define MAX_NAMED_ALARMS 100

/* By Prometheus's convention, the end of a name gives its type. */
static void describe(struct buf *out, const char *name, const char *help)
{
    const char *type = span_ends(span_of(name), "_total")              ? "counter"
                       : span_ends(span_of(name), "_duration_seconds") ? "histogram"
                                                                       : "gauge";
    buf_printf(out, "# HELP chaffd_%s %s\n# TYPE chaffd_%s %s\n", name, help, name, type);
}

static void add_single(struct buf *out, const char *name, const char *help, int64_t value)
{
    describe(out, name, help);
    buf_printf(out, "chaffd_%s %lld\n", name, (long long)value);
}

/* One label, whose values are `count` names. */
struct series {
    const char *label;
    const char *const *names;
    size_t count;
};

static void add_series(struct buf *out, const char *name, const char *help, struct series series,
                       const int64_t *values)
{
    describe(out, name, help);
    for (size_t i = 0; i < series.count; i++)
        buf_printf(out, "chaffd_%s{%s=\"%s\"} %lld\n", name, series.label, series.names[i],
                   (long long)values[i]);
}

/* One sample, whose label may hold any text. */
static void add_named(struct buf *out, const char *name, const char *label, const char *text,
                      int64_t value)
{
    char printable[CONFIG_TEXT_SIZE];
    text_copy_printable(printable, sizeof printable, span_of(text));
    buf_printf(out, "chaffd_%s{%s=", name, label);
    text_add_quoted(out, printable);
    buf_printf(out, "} %lld\n", (long long)value);
}

static void add_latency(struct buf *out, const struct counters *counters)
{
    const char *name = "scan_duration_seconds";
    describe(out, name, "Time from a message's last byte to its verdict.");
    long long count = 0;
    for (size_t i = 0; i < LATENCY_BOUNDS; i++) {
        count += counters->latency[i];
        buf_printf(out, "chaffd_%s_bucket{le=\"%g\"} %lld\n", name, latency_bounds[i], count);
    }
    count += counters->latency[LATENCY_BOUNDS];
    buf_printf(out, "chaffd_%s_bucket{le=\"+Inf\"} %lld\n", name, count);
    buf_printf(out, "chaffd_%s_sum %.6f\n", name, counters->latency_sum);
    buf_printf(out, "chaffd_%s_count %lld\n", name, count);
}

static void add_traffic(struct buf *out, const struct counters *counters)
{
    describe(out, "scans_total", "Messages judged.");
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++)
        for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
            buf_printf(out, "chaffd_scans_total{protocol=\"%s\",verdict=\"%s\"} %lld\n",
                       channel_names[channel], verdict_names[verdict],
                       (long long)counters->scans[channel][verdict]);
    add_latency(out, counters);

    const struct series protocols = { "protocol", channel_names, CHANNEL_COUNT };
    add_series(out, "unjudged_total", "Messages left unjudged for load, time or memory.", protocols,
               counters->unjudged);
    add_series(out, "protocol_errors_total", "Malformed or abandoned requests.", protocols,
               counters->protocol_errors);
    add_series(out, "connections", "Open connections; Rspamd's clients count as http.", protocols,
               counters->connections);
    add_single(out, "refused_connections_total", "Connections turned away for load.",
               counters->refused_connections);
}

static void add_http(struct buf *out, const struct http_shared *shared)
{
    static const char *const classes[] = { "2xx", "3xx", "4xx", "5xx" };
    add_series(out, "http_replies_total", "HTTP replies.",
               (struct series){ "status", classes, COUNT_OF(classes) },
               &shared->replies[STATUS_CLASSES - COUNT_OF(classes)]);
    add_single(out, "failed_sign_ins_total", "Requests with an unknown, revoked or expired token.",
               shared->failed_sign_ins);
}

static void add_queues(struct buf *out, struct server *server, const struct filter_status *status)
{
    int64_t queued[LANE_COUNT], running[LANE_COUNT], refused[LANE_COUNT];
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        struct lane_load load = workers_load(server->workers, lane);
        queued[lane] = (int64_t)load.queued;
        running[lane] = (int64_t)load.running;
        refused[lane] = load.refused;
    }
    const struct series lanes = { "lane", lane_names, LANE_COUNT };
    add_series(out, "jobs_queued", "Jobs that wait for a worker.", lanes, queued);
    add_series(out, "jobs_running", "Jobs that a worker has.", lanes, running);
    add_series(out, "jobs_refused_total", "Jobs refused by a full queue.", lanes, refused);

    static const char *const queues[] = { "feedback", "history" };
    add_series(
        out, "writes_queued", "Records that wait to be written.",
        (struct series){ "queue", queues, COUNT_OF(queues) },
        (const int64_t[]){ (int64_t)status->feedback_queue, (int64_t)status->history_queue });
    add_single(out, "intake_bytes", "Memory held by messages on their way in.",
               (int64_t)intakes_bytes(server->intakes));
}

static void add_attachments(struct buf *out)
{
    describe(out, "attachments_total", "Attached documents, by what became of them.");
    for (enum file_format format = 0; format < DOCUMENT_FORMAT_COUNT; format++)
        for (enum extraction outcome = 0; outcome < EXTRACTION_COUNT; outcome++)
            buf_printf(out, "chaffd_attachments_total{format=\"%s\",outcome=\"%s\"} %lld\n",
                       format_name(format), extraction_names[outcome],
                       (long long)extraction_count(format, outcome));
}

static void add_spool(struct buf *out, struct spool *spool)
{
    struct spool_stats stats;
    spool_last_stats(spool, &stats);
    add_single(out, "spool_reports", "Reports that wait in the hook's spool.", stats.waiting);
    add_single(out, "spool_oldest_timestamp_seconds",
               "When the oldest of them was made; 0 if none waits.", stats.oldest);
    add_single(out, "spool_refused_total", "Spooled reports that were not accepted.",
               stats.refused);
}

static void add_learning(struct buf *out, const struct filter_status *status)
{
    add_series(out, "feedback_total", "Feedback taken.",
               (struct series){ "outcome", outcome_names, OUTCOME_COUNT }, status->outcomes);
    add_single(out, "last_feedback_timestamp_seconds", "When feedback last came; 0 for never.",
               status->counts.last_feedback);
    add_series(out, "learned_messages", "Distinct messages with each label.",
               (struct series){ "label", &label_names[LABEL_HAM], LABEL_COUNT - LABEL_HAM },
               &status->counts.learned[LABEL_HAM]);
    add_single(out, "users", "Users with an account.", (int64_t)status->users);
    add_single(out, "contrarian_users", "Users whose reports go against everyone else's.",
               (int64_t)status->contrarians);
    add_single(out, "model_features", "Features in the site's model.",
               (int64_t)status->model_features);
    add_single(out, "model_bytes", "Memory of the model.", (int64_t)status->model_bytes);
    add_single(out, "model_trained", "1 once it has seen enough of each class.", status->trained);
    add_single(out, "model_rebuilding", "1 during a rebuild.", status->rebuilding);
    add_single(out, "ledger_position", "The last ledger entry in the model.",
               status->counts.position);
}

static void add_second_look(struct buf *out, struct filter *filter)
{
    const struct second_look_counts counts = filter_second_look_counts(filter);
    add_series(out, "misfiled_messages", "Delivered mail that has turned out to have this label.",
               (struct series){ "label", &label_names[LABEL_HAM], LABEL_COUNT - LABEL_HAM },
               &counts.waiting[LABEL_HAM]);
}

static void add_outgoing(struct buf *out, struct filter *filter, const struct filter_status *status)
{
    add_series(out, "outgoing_total", "Messages scored from logins.",
               (struct series){ "verdict", &label_names[LABEL_HAM], COUNT_OF(status->outgoing) },
               status->outgoing);
    alarm_list alarms = { 0 };
    const char *name = "alarm_timestamp_seconds";
    out->failed |= !filter_alarms(filter, &alarms, &(struct error){ 0 });
    add_single(out, "alarms", "Logins that have sent a burst of spam.", (int64_t)alarms.count);
    describe(out, name, "When each of them did.");
    for (size_t i = 0; i < alarms.count && i < MAX_NAMED_ALARMS; i++)
        add_named(out, name, "login", alarms.items[i].login, alarms.items[i].raised);
    array_free(&alarms);
}

static void add_store(struct buf *out, const struct filter_status *status)
{
    add_single(out, "store_errors_total", "Writes that failed.", status->store_errors);
    add_single(out, "store_failing", "1 while writes fail.", status->store_error.text[0] != '\0');
    add_single(out, "history_dropped_total", "Scans that history could not keep.",
               status->history_dropped);
    add_single(out, "history_trimmed_early_total", "Scans that were deleted for lack of room.",
               status->trimmed_early);
}

/* Without PostgreSQL no worker is needed, so metrics still come when all of them are busy. */
bool prepare_metrics(struct request *request)
{
    struct server *server = request->server;
    struct buf *out = &request->reply.text;
    struct filter_status status;
    filter_status(request->filter, &status);

    describe(out, "build_info", "The version that runs.");
    buf_add_text(out, "chaffd_build_info{version=\"" CHAFFD_VERSION "\"} 1\n");
    add_single(out, "start_timestamp_seconds", "When it started.", server->started);
    add_traffic(out, &server->counters);
    add_http(out, request->shared);
    add_queues(out, server, &status);
    add_attachments(out);
    add_spool(out, server->spool);
    add_learning(out, &status);
    add_second_look(out, request->filter);
    add_outgoing(out, request->filter, &status);
    add_store(out, &status);
    request->reply.content_type = "text/plain; version=0.0.4; charset=utf-8";
    return out->failed || server->config.store.postgres[0] != '\0';
}

struct node_series {
    struct buf lag, seen;
};

static void add_node(void *context, const struct store_node *node)
{
    struct node_series *series = context;
    add_named(&series->lag, "node_lag_entries", "node", node->name, node->lag);
    add_named(&series->seen, "node_seen_timestamp_seconds", "node", node->name, node->seen);
}

/* Adds the nodes. While PostgreSQL is down they are left out, and the rest still serves. */
bool handle_metrics(struct request *request, struct error *err)
{
    struct buf *out = &request->reply.text;
    struct node_series series = { 0 };
    describe(&series.lag, "node_lag_entries", "Ledger entries that a node lacks.");
    describe(&series.seen, "node_seen_timestamp_seconds", "When a node was last heard.");
    struct error ignored;
    if (filter_nodes(request->filter, add_node, &series, &ignored) && !series.lag.failed &&
        !series.seen.failed) {
        buf_add(out, series.lag.data, series.lag.len);
        buf_add(out, series.seen.data, series.seen.len);
    }
    buf_free(&series.lag);
    buf_free(&series.seen);
    return !out->failed || error_no_memory(err);
}
