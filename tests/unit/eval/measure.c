#include "model/measure.h"

#include <math.h>

#include "eval/simulation.h"
#include "eval/tune.h"
#include "tests/unit/unit.h"

static const struct roca_case {
    struct scored rows[4];
    double error;
} roca_cases[] = {
    { { { 1, false }, { 2, false }, { 3, true }, { 4, true } }, 0 },
    { { { 4, false }, { 3, false }, { 2, true }, { 1, true } }, 100 },
    { { { 1, false }, { 3, false }, { 2, true }, { 4, true } }, 25 },
    { { { 1, false }, { 2, false }, { 2, true }, { 4, true } }, 12.5 },
    { { { 0, false }, { 0, true }, { 0, true }, { 0, true } }, 50 },
};

START_TEST(roca_counts_misordered_pairs_and_half_of_the_ties)
{
    ck_assert_double_eq_tol(measure_roca_error(roca_cases[_i].rows, 4), roca_cases[_i].error, 1e-9);
}
END_TEST

START_TEST(one_class_cannot_be_measured)
{
    const struct scored rows[] = { { 1, true }, { 2, true } };
    ck_assert(isnan(measure_roca_error(rows, 2)) && isnan(measure_roca_error(NULL, 0)));
    ck_assert(isnan(measure_missed_spam(rows, 2, 0.01)));
    ck_assert(isnan(measure_roca_interval(rows, 2).low));
}
END_TEST

START_TEST(spam_that_ties_with_the_cut_is_missed)
{
    struct scored rows[104] = { { 97, true }, { 98, true }, { 98.5, true }, { 200, true } };
    for (int i = 0; i < 100; i++)
        rows[4 + i] = (struct scored){ i, false };
    ck_assert_double_eq(measure_missed_spam(rows, COUNT_OF(rows), 0.001), 75);
    ck_assert_double_eq(measure_missed_spam(rows, COUNT_OF(rows), 0.01), 50);
}
END_TEST

START_TEST(calibration_error_weighs_each_bin_by_its_size)
{
    const struct scored rows[] = { { 0.5, true }, { 0.5, false }, { 1, false }, { 0.2, false } };
    ck_assert_double_eq_tol(measure_calibration_error(rows, 4), 0.3, 1e-9);
}
END_TEST

START_TEST(rate_intervals_are_wilsons)
{
    ck_assert_double_eq_tol(measure_rate_interval(10, 100).low, 0.0552, 1e-4);
    ck_assert_double_eq_tol(measure_rate_interval(10, 100).high, 0.1744, 1e-4);
    ck_assert_double_eq_tol(measure_rate_interval(0, 10).high, 0.2775, 1e-4);
}
END_TEST

/* Ham is uniform on [0, 0.6) and spam on [0.4, 1), so a ham wins one pair in 18. */
static void draw_rows(struct scored *rows, size_t count, uint64_t *random)
{
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct scored){ 0.6 * simulation_draw(random) + (i % 2 ? 0.4 : 0), i % 2 };
}

static bool holds(struct interval interval, double value)
{
    return interval.low <= value && value <= interval.high;
}

START_TEST(intervals_hold_the_truth_about_95_times_in_100)
{
    static struct scored rows[1000];
    uint64_t random = 1;
    int roca = 0, threshold = 0;
    for (int trial = 0; trial < 400; trial++) {
        struct tuning tuning;
        draw_rows(rows, COUNT_OF(rows), &random);
        roca += holds(measure_roca_interval(rows, COUNT_OF(rows)), 100.0 / 18);
        ck_assert(tune(rows, COUNT_OF(rows), 0.1, &tuning) && tuning.enough);
        ck_assert(tuning.flagged_ham <= 50 && tuning.flagged_ham >= 44);
        threshold += holds(tuning.threshold_range, 0.54);
    }
    ck_assert_msg(roca >= 368 && roca <= 392, "%d", roca);
    ck_assert_msg(threshold >= 368 && threshold <= 396, "%d", threshold);
}
END_TEST

START_TEST(tuning_says_when_there_is_too_little)
{
    static struct scored rows[2 * 368];
    uint64_t random = 1;
    struct tuning tuning;
    draw_rows(rows, COUNT_OF(rows), &random);
    ck_assert(tune(rows, COUNT_OF(rows), 0.01, &tuning) && tuning.enough);
    ck_assert(tune(rows, COUNT_OF(rows) - 2, 0.01, &tuning) && !tuning.enough);
    ck_assert_uint_eq(tuning.needed_ham, 368);
    ck_assert(tune(NULL, 0, 0.01, &tuning) && !tuning.enough);
}
END_TEST

static const struct rate_case {
    const char *text;
    double rate; /* 0: refused */
} rate_cases[] = {
    { "1/1000", 0.001 },
    { " 3 / 200 ", 0.015 },
    { "0.1%", 0.001 },
    { "0.02", 0.02 },
    { "1/1000000", 1e-6 },
    { "", 0 },
    { "0", 0 },
    { "1", 0 },
    { "1/0", 0 },
    { "-1/10", 0 },
    { "1/10/10", 0 },
    { "nan", 0 },
    { "%", 0 },
    { "60%", 0 },
};

START_TEST(rates_are_read_in_three_forms)
{
    const struct rate_case *c = &rate_cases[_i];
    struct error err;
    double rate = 0;
    ck_assert_msg(tune_parse_rate(span_of(c->text), &rate, &err) == (c->rate > 0), "%s", c->text);
    ck_assert_double_eq_tol(rate, c->rate, 1e-12);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, roca_counts_misordered_pairs_and_half_of_the_ties, roca_cases);
    tcase_add_test(tests, one_class_cannot_be_measured);
    tcase_add_test(tests, spam_that_ties_with_the_cut_is_missed);
    tcase_add_test(tests, calibration_error_weighs_each_bin_by_its_size);
    tcase_add_test(tests, rate_intervals_are_wilsons);
    tcase_add_test(tests, intervals_hold_the_truth_about_95_times_in_100);
    tcase_add_test(tests, tuning_says_when_there_is_too_little);
    unit_add_table(tests, rates_are_read_in_three_forms, rate_cases);
}
