/* Compares chaffd's own verdicts with those of the filter before it. */
#ifndef REPORT_UPSTREAM_H
#define REPORT_UPSTREAM_H
#include "report/report.h"

struct comparison {
    /* Scans, by whether chaffd called them spam, whether the other filter did, and the label that
     * a person has given since. */
    int64_t scans[2][2][LABEL_COUNT];
};

/* Fills a zeroed one from the newest STATS_MAX_SCANS scans since that time. */
bool comparison_count(struct comparison *comparison, struct filter *filter, int64_t since,
                      struct error *err);

/* The "upstream" of STATS. */
json_t *comparison_json(const struct comparison *comparison);
#endif
