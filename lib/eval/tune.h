/* Derives a spam threshold from mail that was judged before it was learned. */
#ifndef EVAL_TUNE_H
#define EVAL_TUNE_H
#include <jansson.h>

#include "filter/filter.h"
#include "model/measure.h"

#define TUNE_DEFAULT_RATE 0.001

/* Reads a rate of false positives, written as 1/1000, 0.1% or 0.001. */
bool tune_parse_rate(struct span text, double *rate, struct error *err);

struct tuning {
    size_t ham, spam;
    size_t needed_ham; /* for an interval with both ends */
    bool enough;       /* if not, the rest is unset */
    double threshold;  /* the lowest round probability that flags at most that rate of this ham */
    struct interval threshold_range; /* in which the threshold for exactly that rate lies */
    size_t flagged_ham, missed_spam; /* at the threshold */
};

/* The rows' scores are probabilities. False only without memory. */
bool tune(const struct scored *rows, size_t count, double rate, struct tuning *tuning);

/* The same over the site's imported mail, as the Tuning of openapi.json. */
json_t *tune_report(struct filter *filter, double rate, struct error *err);
#endif
