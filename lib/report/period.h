/* Counts the traffic and the reported errors of the last days. */
#ifndef REPORT_PERIOD_H
#define REPORT_PERIOD_H
#include "report/report.h"

#define STATS_MAX_REPORTS 50000 /* the newest that are counted */
#define STATS_MAX_SCANS 20000   /* the newest of one user that are counted */

/* What is counted for each day: first each verdict, then these. */
enum {
    COUNT_REPORTS = VERDICT_COUNT,
    COUNT_FALSE_POSITIVES,
    COUNT_MISSES,
    DAY_COUNTS
};

struct period {
    int64_t first_day, day_count;
    int64_t days[STATS_MAX_DAYS][DAY_COUNTS], total[DAY_COUNTS];
    int64_t distribution[TRAFFIC_BUCKETS];
    bool cut_short;
};

/* Fills a zeroed period that ends today, for one user or with NULL for the site. */
bool period_count(struct period *period, struct filter *filter, const char *user, int64_t now,
                  int64_t days, struct error *err);

/* The members "days", "period" and "distribution" of STATS. */
json_t *period_json(const struct period *period);
#endif
