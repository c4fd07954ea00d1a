#include "model/measure.h"

#include <math.h>
#include <stdlib.h>

#define Z_95 1.959964
#define CALIBRATION_BINS 10

static int compare_scores(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

bool ranking_make(struct ranking *ranking, const struct scored *rows, size_t count)
{
    size_t spam = 0;
    for (size_t i = 0; i < count; i++)
        spam += rows[i].spam;
    double *scores = spam > 0 && spam < count ? calloc(count, sizeof *scores) : NULL;
    if (scores == NULL)
        return false;
    *ranking = (struct ranking){ .ham = scores, .spam = scores + (count - spam) };
    for (size_t i = 0; i < count; i++) {
        if (rows[i].spam)
            ranking->spam[ranking->spam_count++] = rows[i].score;
        else
            ranking->ham[ranking->ham_count++] = rows[i].score;
    }
    qsort(ranking->ham, ranking->ham_count, sizeof *scores, compare_scores);
    qsort(ranking->spam, ranking->spam_count, sizeof *scores, compare_scores);
    return true;
}

void ranking_free(struct ranking *ranking)
{
    free(ranking->ham);
}

static size_t count_below(const double *sorted, size_t count, double score, bool or_equal)
{
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (sorted[middle] < score || (or_equal && sorted[middle] == score))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double ranking_cut(const struct ranking *ranking, double false_positive_rate)
{
    size_t flagged = (size_t)(false_positive_rate * (double)ranking->ham_count);
    return flagged < ranking->ham_count ? ranking->ham[ranking->ham_count - 1 - flagged]
                                        : -INFINITY;
}

size_t ranking_missed(const struct ranking *ranking, double cut)
{
    return count_below(ranking->spam, ranking->spam_count, cut, true);
}

/* Over `scores`, the fraction of `others` that lies below each: its mean, and that mean's
 * variance. */
struct placement {
    double mean, variance;
};

static struct placement place(const double *scores, size_t count, const double *others,
                              size_t other_count)
{
    double sum = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) {
        size_t twice = count_below(others, other_count, scores[i], false) +
                       count_below(others, other_count, scores[i], true);
        double fraction = (double)twice / (2 * (double)other_count);
        sum += fraction;
        squares += fraction * fraction;
    }
    return (struct placement){ sum / n, fmax(0, squares - sum * sum / n) / (n - 1) / n };
}

double measure_roca_error(const struct scored *rows, size_t count)
{
    struct ranking r;
    if (!ranking_make(&r, rows, count))
        return NAN;
    double error = place(r.ham, r.ham_count, r.spam, r.spam_count).mean;
    ranking_free(&r);
    return 100 * error;
}

struct interval measure_roca_interval(const struct scored *rows, size_t count)
{
    struct ranking r;
    if (!ranking_make(&r, rows, count))
        return (struct interval){ NAN, NAN };
    struct placement ham = place(r.ham, r.ham_count, r.spam, r.spam_count);
    struct placement spam = place(r.spam, r.spam_count, r.ham, r.ham_count);
    ranking_free(&r);
    double error = ham.mean;
    if (error <= 0 || error >= 1)
        return (struct interval){ NAN, NAN };
    double odds = error / (1 - error);
    double factor = exp(Z_95 * sqrt(ham.variance + spam.variance) / (error * (1 - error)));
    return (struct interval){ 100 / (1 + factor / odds), 100 / (1 + 1 / (odds * factor)) };
}

double measure_missed_spam(const struct scored *rows, size_t count, double false_positive_rate)
{
    struct ranking r;
    if (!ranking_make(&r, rows, count))
        return NAN;
    size_t missed = ranking_missed(&r, ranking_cut(&r, false_positive_rate));
    ranking_free(&r);
    return 100 * (double)missed / (double)r.spam_count;
}

double measure_calibration_error(const struct scored *rows, size_t count)
{
    double excess[CALIBRATION_BINS] = { 0 }, sum = 0;
    for (size_t i = 0; i < count; i++) {
        size_t bin = (size_t)fmin(fmax(rows[i].score, 0) * CALIBRATION_BINS, CALIBRATION_BINS - 1);
        excess[bin] += rows[i].score - rows[i].spam;
    }
    for (size_t bin = 0; bin < CALIBRATION_BINS; bin++)
        sum += fabs(excess[bin]);
    return count > 0 ? sum / (double)count : NAN;
}

struct interval measure_rate_interval(size_t hits, size_t count)
{
    if (count == 0)
        return (struct interval){ 0, 1 };
    double n = (double)count, k = (double)hits, z2 = Z_95 * Z_95;
    double middle = (k + z2 / 2) / (n + z2);
    double reach = Z_95 * sqrt(k * (n - k) / n + z2 / 4) / (n + z2);
    return (struct interval){ fmax(0, middle - reach), fmin(1, middle + reach) };
}
