#include "report/period.h"

#include <string.h>

#include "base/when.h"
#include "report/parts.h"

struct counting {
    struct period *period;
    struct filter *filter;
    const char *user;
    size_t scans, reports; /* that were offered so far */
};

/* NULL outside the period, as for the records of a clock that was ahead. */
static int64_t *find_day(struct period *period, int64_t day)
{
    int64_t index = day - period->first_day;

    return index >= 0 && index < period->day_count ? period->days[index] : NULL;
}

static void count_site_day(void *context, const struct traffic_day *traffic)
{
    struct period *period = context;
    int64_t *day = find_day(period, traffic->day);

    if (day == NULL)
        return;
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        day[i] += traffic->verdicts[i];
    for (size_t i = 0; i < TRAFFIC_BUCKETS; i++)
        period->distribution[i] += traffic->buckets[i];
}

static bool count_scan(void *context, const struct scan_record *record)
{
    struct counting *counting = context;
    const struct scan_recipient *recipient = scan_recipient(record, counting->user);
    int64_t *day = find_day(counting->period, record->time / WHEN_DAY);

    if (++counting->scans > STATS_MAX_SCANS)
        return false;
    if (recipient != NULL && day != NULL) {
        size_t bucket = (size_t)(recipient->judgement.probability * TRAFFIC_BUCKETS);
        day[recipient->judgement.verdict]++;
        counting->period->distribution[bucket < TRAFFIC_BUCKETS ? bucket : TRAFFIC_BUCKETS - 1]++;
    }
    return true;
}

/* A false positive is a report of ham that had been called spam, and a miss a report of spam that
 * had not. Reports that were taken back do not count. */
static bool count_report(void *context, const struct entry *entry)
{
    struct counting *counting = context;
    int64_t *day = find_day(counting->period, entry->time / WHEN_DAY);

    if (++counting->reports > STATS_MAX_REPORTS)
        return false;
    if (day != NULL && filter_is_current(counting->filter, entry->seq)) {
        day[COUNT_REPORTS]++;
        day[COUNT_FALSE_POSITIVES] += entry->label == LABEL_HAM && entry->was == VERDICT_SPAM;
        day[COUNT_MISSES] += entry->label == LABEL_SPAM && entry->was != VERDICT_SPAM;
    }
    return true;
}

bool period_count(struct period *period, struct filter *filter, const char *user, int64_t now,
                  int64_t days, struct error *err)
{
    period->first_day = now / WHEN_DAY - days + 1;
    period->day_count = days;
    struct counting counting = { .period = period, .filter = filter, .user = user };
    struct history_query scans = { .user = user,
                                   .since = period->first_day * WHEN_DAY,
                                   .limit = STATS_MAX_SCANS + 1,
                                   .without_samples = true };
    struct ledger_query reports = { .user = user,
                                    .since = scans.since,
                                    .kinds = 1U << ENTRY_FEEDBACK,
                                    .sources = 1U << SOURCE_REPORT | 1U << SOURCE_IMPLIED,
                                    .limit = STATS_MAX_REPORTS + 1,
                                    .newest_first = true,
                                    .without_samples = true };
    bool ok = user != NULL ? filter_read_history(filter, &scans, count_scan, &counting, err)
                           : filter_traffic(filter, count_site_day, period, err);

    ok = ok && filter_read_ledger(filter, &reports, count_report, &counting, err);
    for (int64_t day = 0; day < days; day++)
        for (size_t i = 0; i < DAY_COUNTS; i++)
            period->total[i] += period->days[day][i];
    period->cut_short =
        !ok || counting.scans > STATS_MAX_SCANS || counting.reports > STATS_MAX_REPORTS;
    return ok;
}

static json_t *counts_json(const int64_t counts[DAY_COUNTS])
{
    static const char *const names[DAY_COUNTS] = { "ham",     "unsure",          "spam",
                                                   "reports", "false_positives", "misses" };
    json_t *json = json_object();
    for (size_t i = 0; i < DAY_COUNTS; i++)
        json = report_merge(json, json_pack("{sI}", names[i], (json_int_t)counts[i]));
    return json;
}

json_t *period_json(const struct period *period)
{
    json_t *days = json_array();
    json_t *distribution = json_array();

    for (int64_t i = 0; i < period->day_count; i++) {
        char time[WHEN_TEXT_SIZE];
        when_format((period->first_day + i) * WHEN_DAY, time);
        report_append(&days, report_merge(json_pack("{ss%}", "day", time, strcspn(time, "T")),
                                          counts_json(period->days[i])));
    }
    for (size_t i = 0; i < TRAFFIC_BUCKETS; i++)
        report_append(&distribution, json_integer(period->distribution[i]));

    json_t *whole =
        json_pack("{sI sb}", "days", (json_int_t)period->day_count, "complete", !period->cut_short);
    return json_pack("{so so so}", "days", days, "period",
                     report_merge(whole, counts_json(period->total)), "distribution", distribution);
}
