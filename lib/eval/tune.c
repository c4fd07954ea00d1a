#include "eval/tune.h"

#include <math.h>
#include <stdlib.h>

#include "base/text.h"
#include "eval/summary.h"
#include "filter/query.h"

#define MIN_RATE 1e-6
#define MAX_RATE 0.5
#define TAIL 0.025 /* beyond each end of the interval */
#define EDGE 1e-12 /* how near to 0 or 1 a threshold may be */
#define DIGITS 3

bool tune_parse_rate(struct span text, double *rate, struct error *err)
{
    struct span whole = span_trim(text), part = whole;
    double divisor = 1;
    bool ok = true;
    if (span_ends(whole, "%")) {
        part.len--;
        divisor = 100;
    } else if (span_has(whole, "/")) {
        part = span_cut(&whole, '/');
        ok = text_to_double(span_trim(whole), 1, INFINITY, &divisor);
    }
    double value;
    if (!ok || !text_to_double(span_trim(part), MIN_RATE * divisor, MAX_RATE * divisor, &value))
        return error_set(err, ERROR_INVALID,
                         "the rate of false positives must be from 1/1000000 to 1/2, written as "
                         "1/1000, 0.1%% or 0.001");
    *rate = value / divisor;
    return true;
}

/* The least k for which P(X <= k) exceeds `level`, where X is binomial. */
static size_t binomial_quantile(size_t count, double rate, double level)
{
    double log_term = (double)count * log1p(-rate), sum = exp(log_term);
    size_t k = 0;
    for (; k < count && sum <= level; k++) {
        log_term += log((double)(count - k) / (double)(k + 1) * rate / (1 - rate));
        sum += exp(log_term);
    }
    return k;
}

/* The next round threshold that lets all but `flagged` of the ham pass. */
static double threshold_for(const struct ranking *ranking, size_t flagged)
{
    double passing =
        flagged < ranking->ham_count ? ranking->ham[ranking->ham_count - 1 - flagged] : 0;
    passing = fmin(fmax(passing, EDGE), 1 - EDGE);
    double scale = pow(10, DIGITS - ceil(log10(fmin(passing, 1 - passing))));
    return (floor(passing * scale) + 1) / scale;
}

bool tune(const struct scored *rows, size_t count, double rate, struct tuning *tuning)
{
    *tuning = (struct tuning){ .needed_ham = (size_t)(log(TAIL) / log1p(-rate)) + 1 };
    for (size_t i = 0; i < count; i++)
        tuning->spam += rows[i].spam;
    tuning->ham = count - tuning->spam;
    tuning->enough = tuning->ham >= tuning->needed_ham && tuning->spam > 0;
    struct ranking ranking;
    if (!tuning->enough || !ranking_make(&ranking, rows, count))
        return !tuning->enough;

    /* The number of hams above the true threshold is binomial, whatever their scores are. */
    size_t fewest = binomial_quantile(tuning->ham, rate, TAIL);
    size_t most = binomial_quantile(tuning->ham, rate, 1 - TAIL);
    tuning->threshold = threshold_for(&ranking, (size_t)(rate * (double)tuning->ham));
    tuning->threshold_range = (struct interval){ threshold_for(&ranking, most),
                                                 threshold_for(&ranking, fewest - (fewest > 0)) };
    ranking_free(&ranking);
    for (size_t i = 0; i < count; i++) {
        bool flagged = rows[i].score >= tuning->threshold;
        tuning->flagged_ham += flagged && !rows[i].spam;
        tuning->missed_spam += !flagged && rows[i].spam;
    }
    return true;
}

static json_t *tuning_json(const struct tuning *tuning, double rate, double current)
{
    json_t *report =
        json_pack("{sf sI sI sI sb sf}", "false_positives", rate, "ham", (json_int_t)tuning->ham,
                  "spam", (json_int_t)tuning->spam, "needed_ham", (json_int_t)tuning->needed_ham,
                  "enough", tuning->enough, "current_threshold", current);
    if (report == NULL || !tuning->enough)
        return report;
    json_t *found = json_pack("{so so so}", "threshold",
                              summary_estimate(tuning->threshold, tuning->threshold_range),
                              "ham_flagged", summary_rate(tuning->flagged_ham, tuning->ham, 1),
                              "spam_missed", summary_rate(tuning->missed_spam, tuning->spam, 1));
    if (json_object_update_new(report, found) == 0)
        return report;
    json_decref(report);
    return NULL;
}

json_t *tune_report(struct filter *filter, double rate, struct error *err)
{
    struct scored *rows;
    size_t count;
    if (!filter_validation(filter, &rows, &count, err))
        return NULL;
    struct config config;
    struct tuning tuning;
    filter_config(filter, &config);
    json_t *report =
        tune(rows, count, rate, &tuning) ? tuning_json(&tuning, rate, config.policy.spam) : NULL;
    free(rows);
    return or_no_memory(report, err);
}
