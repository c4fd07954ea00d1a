#include "eval/summary.h"

#include <math.h>
#include <stdlib.h>

#define PERCENT 100

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *summary_estimate(double value, struct interval interval)
{
    return json_pack("{so so so}", "value", number(value), "low", number(interval.low), "high",
                     number(interval.high));
}

json_t *summary_rate(size_t hits, size_t count, double scale)
{
    if (count == 0)
        return summary_estimate(NAN, (struct interval){ NAN, NAN });
    struct interval interval = measure_rate_interval(hits, count);
    return summary_estimate(scale * (double)hits / (double)count,
                            (struct interval){ scale * interval.low, scale * interval.high });
}

struct scored *summary_scores(const struct simulated *results, size_t count)
{
    struct scored *rows = calloc(count + 1, sizeof *rows);
    for (size_t i = 0; rows != NULL && i < count; i++)
        rows[i] = (struct scored){ results[i].judgement.score, results[i].spam };
    return rows;
}

static json_t *roca_error(const struct scored *rows, size_t count)
{
    return summary_estimate(measure_roca_error(rows, count), measure_roca_interval(rows, count));
}

/* The cut is as uncertain as the count of spam below it, so the interval spans both. */
static json_t *missed_spam(const struct scored *rows, size_t count, double rate)
{
    struct ranking r;
    if (!ranking_make(&r, rows, count))
        return summary_rate(0, 0, PERCENT);
    size_t flagged = (size_t)(rate * (double)r.ham_count);
    struct interval rates = measure_rate_interval(flagged, r.ham_count);
    size_t fewest = ranking_missed(&r, ranking_cut(&r, rates.high));
    size_t most = flagged > 0 ? ranking_missed(&r, ranking_cut(&r, rates.low)) : r.spam_count;
    ranking_free(&r);
    return summary_estimate(
        measure_missed_spam(rows, count, rate),
        (struct interval){ PERCENT * measure_rate_interval(fewest, r.spam_count).low,
                           PERCENT * measure_rate_interval(most, r.spam_count).high });
}

/* These two overwrite the rows. */
static json_t *members(const struct simulated *results, struct scored *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].score = results[i].judgement.bayes;
    json_t *bayes = roca_error(rows, count);
    for (size_t i = 0; i < count; i++)
        rows[i].score = results[i].judgement.parts[PART_PERCEPTRON];
    return json_pack("{so so}", "bayes", bayes, "perceptron", roca_error(rows, count));
}

static json_t *verdicts(const struct simulated *results, struct scored *rows, size_t all,
                        bool new_senders_only)
{
    size_t total[2] = { 0 }, wrong[2] = { 0 }, count = 0;
    for (size_t i = 0; i < all; i++) {
        bool spam = results[i].spam;
        if (new_senders_only && !results[i].new_sender)
            continue;
        rows[count++] = (struct scored){ results[i].judgement.probability, spam };
        total[spam]++;
        wrong[spam] += spam != (results[i].judgement.verdict == VERDICT_SPAM);
    }
    return json_pack("{sI so so so}", "messages", (json_int_t)count, "ham_flagged",
                     summary_rate(wrong[0], total[0], PERCENT), "spam_missed",
                     summary_rate(wrong[1], total[1], PERCENT), "calibration_error",
                     number(measure_calibration_error(rows, count)));
}

json_t *summary_make(const struct simulated *results, size_t count, size_t warm_up)
{
    struct scored *rows = summary_scores(results, count);
    if (rows == NULL)
        return NULL;
    size_t spam = 0, skipped = warm_up < count ? warm_up : count;
    for (size_t i = 0; i < count; i++)
        spam += results[i].spam;
    json_t *error = roca_error(rows, count);
    json_t *missed = json_pack("{so so}", "one_in_1000", missed_spam(rows, count, 0.001),
                               "one_in_100", missed_spam(rows, count, 0.01));
    json_t *alone = members(results, rows, count);
    json_t *judged = verdicts(results + skipped, rows, count - skipped, false);
    json_t *strangers = verdicts(results + skipped, rows, count - skipped, true);
    free(rows);
    return json_pack("{sI sI sI so so so so so}", "messages", (json_int_t)count, "spam",
                     (json_int_t)spam, "ham", (json_int_t)(count - spam), "roca_error", error,
                     "spam_missed_at", missed, "members", alone, "verdicts", judged, "new_senders",
                     strangers);
}
