/* The routes that only read, and whose JSON comes from lib/. */
#include <math.h>

#include "daemon/dovecot/spool.h"
#include "daemon/http/api/handlers.h"
#include "eval/tune.h"

/* The scope points into `user`. */
static bool read_scope(const struct request *request, char user[USER_SIZE],
                       struct report_scope *scope, struct error *err)
{
    *scope = (struct report_scope){ .user = user, .admin = request_is_admin(request) };
    return request_user(request, user, err);
}

bool handle_ledger(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    struct report_scope scope;
    struct entry_search search = {
        .batch = request_number(request, PARAM_BATCH),
        .since = request_number(request, PARAM_SINCE),
        .until = request_number(request, PARAM_UNTIL),
        .kinds = (unsigned)request_number(request, PARAM_ENTRY_KINDS),
        .sources = (unsigned)request_number(request, PARAM_SOURCES),
    };
    return read_scope(request, user, &scope, err) &&
           reply_report(
               request,
               report_entries(request->filter, &scope, &search, request_page(request), err), err);
}

bool handle_history(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    struct report_scope scope;
    struct scan_search search = {
        .sender = request_text(request, PARAM_SENDER),
        .text = request_text(request, PARAM_SEARCH),
        .queue_id = request_text(request, PARAM_QUEUE_ID),
        .message_id = request_text(request, PARAM_MESSAGE_ID),
        .verdicts = (unsigned)request_number(request, PARAM_VERDICTS),
        .since = request_number(request, PARAM_SINCE),
        .until = request_number(request, PARAM_UNTIL),
    };
    return read_scope(request, user, &scope, err) &&
           reply_report(request,
                        report_scans(request->filter, &scope, &search, request_page(request), err),
                        err);
}

bool handle_explain_scan(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    struct report_scope scope;
    const char *id = request_text(request, PARAM_ID);
    return read_scope(request, user, &scope, err) &&
           reply_report(request, report_explain(request->filter, &scope, id, NULL, err), err);
}

bool handle_explain_message(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    struct report_scope scope;
    return read_scope(request, user, &scope, err) && request_needs_message(request, err) &&
           reply_report(
               request,
               report_explain(request->filter, &scope, NULL, request->submission->sample, err),
               err);
}

bool prepare_stats(struct request *request)
{
    request->counters = request->server->counters;
    return true;
}

/* A quantile past the histogram's last bound is unknown. */
static json_t *quantile_json(const struct counters *counters, double share)
{
    double seconds = counters_latency_quantile(counters, share);
    return isfinite(seconds) ? json_real(seconds) : json_null();
}

static json_t *attachments_json(void)
{
    json_t *counts = json_object();
    for (enum extraction outcome = 0; outcome < EXTRACTION_COUNT; outcome++) {
        json_int_t count = 0;
        for (enum file_format format = 0; format < DOCUMENT_FORMAT_COUNT; format++)
            count += extraction_count(format, outcome);
        counts = report_merge(counts, json_pack("{s:I}", extraction_names[outcome], count));
    }
    return counts;
}

/* What the daemon knows and the filter does not. */
static json_t *describe_daemon(const struct request *request)
{
    const struct counters *counters = &request->counters;
    json_int_t count = counters_scans(counters);
    struct spool_stats spool;
    spool_stats(request->server->spool, &spool);
    return json_pack("{s:o, s:{s:I, s:o, s:I}, s:{s:I, s:f, s:o, s:o, s:o}}", "attachments",
                     attachments_json(), "spool", "waiting", (json_int_t)spool.waiting, "oldest",
                     report_time(spool.oldest), "refused", (json_int_t)spool.refused, "latency",
                     "count", count, "mean",
                     count > 0 ? counters->latency_sum / (double)count : 0.0, "p50",
                     quantile_json(counters, 0.5), "p95", quantile_json(counters, 0.95), "p99",
                     quantile_json(counters, 0.99));
}

bool handle_stats(struct request *request, struct error *err)
{
    char user[USER_SIZE];
    if (!request_user(request, user, err))
        return false;
    if (!request_is_admin(request) && request->caller.role != ROLE_USER) {
        if (user[0] != '\0')
            return error_set(err, ERROR_DENIED, "this token may not read a user's statistics");
        return reply_report(request, report_counters(request->filter, err), err);
    }
    json_t *stats = report_stats(request->filter, user, request_number(request, PARAM_DAYS), err);
    if (stats != NULL && user[0] == '\0')
        stats = or_no_memory(report_merge(stats, describe_daemon(request)), err);
    return reply_report(request, stats, err);
}

bool handle_top(struct request *request, struct error *err)
{
    json_t *top = report_top(request->filter, (enum criterion)request_number(request, PARAM_BY),
                             (size_t)request_number(request, PARAM_LIMIT), err);
    return reply_report(request, top, err);
}

bool handle_tune(struct request *request, struct error *err)
{
    const char *text = request_text(request, PARAM_FALSE_POSITIVES);
    double rate = TUNE_DEFAULT_RATE;
    if (text != NULL && !tune_parse_rate(span_of(text), &rate, err))
        return error_set(err, err->kind, "false_positives: %s", err->text);
    return reply_report(request, tune_report(request->filter, rate, err), err);
}
