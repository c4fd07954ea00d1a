#include "report/ranking.h"

#include <math.h>

#define SMOOTHING 0.5

const char *const ranking_names[RANKING_COUNT] = { "chi2", "gain", "mi", "frequency" };

/* Documents by class, with and without the feature. */
struct table {
    double with_positive, with_negative, without_positive, without_negative;
};

static double chi_square(struct table t)
{
    double with = t.with_positive + t.with_negative;
    double without = t.without_positive + t.without_negative;
    double margins = with * without * (t.with_positive + t.without_positive) *
                     (t.with_negative + t.without_negative);
    double cross = t.with_positive * t.without_negative - t.with_negative * t.without_positive;

    return margins > 0 ? (with + without) * cross * cross / margins : 0;
}

/* The bits that it takes to give the classes of so many documents. */
static double class_bits(double positive, double negative)
{
    double all = positive + negative;

    if (positive <= 0 || negative <= 0)
        return 0;
    return positive * log2(all / positive) + negative * log2(all / negative);
}

static double information_gain(struct table t)
{
    double positive = t.with_positive + t.without_positive;
    double negative = t.with_negative + t.without_negative;
    double saved = class_bits(positive, negative) - class_bits(t.with_positive, t.with_negative) -
                   class_bits(t.without_positive, t.without_negative);

    return saved > 0 ? saved / (positive + negative) : 0;
}

static double mutual_information(struct table t)
{
    double positive = t.with_positive + t.without_positive + 2 * SMOOTHING;
    double negative = t.with_negative + t.without_negative + 2 * SMOOTHING;
    double overall = (t.with_positive + t.with_negative + 2 * SMOOTHING) / (positive + negative);
    double in_class =
        fmax((t.with_positive + SMOOTHING) / positive, (t.with_negative + SMOOTHING) / negative);

    return log2(in_class / overall);
}

double ranking_value(enum criterion by, struct class_counts with, struct class_counts all)
{
    struct table table = { with.positive, with.negative, (double)all.positive - with.positive,
                           (double)all.negative - with.negative };

    switch (by) {
    case RANKING_CHI2:
        return chi_square(table);
    case RANKING_GAIN:
        return information_gain(table);
    case RANKING_MI:
        return mutual_information(table);
    default:
        return table.with_positive + table.with_negative;
    }
}

bool ranking_leans_positive(struct class_counts with, struct class_counts all)
{
    if (with.negative == 0)
        return with.positive > 0;
    return (uint64_t)with.positive * all.negative > (uint64_t)with.negative * all.positive;
}
