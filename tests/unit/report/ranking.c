#include "report/ranking.h"

#include "tests/unit/unit.h"

static const struct ranking_case {
    const char *label;
    enum criterion by;
    struct class_counts with, all;
    double want;
} cases[] = {
    /* 8 (3*3 - 1*1)^2 / (4*4*4*4) */
    { "three of four against one of four", RANKING_CHI2, { 3, 1 }, { 4, 4 }, 2 },
    { "a perfect split scores the number of documents", RANKING_CHI2, { 0, 6 }, { 4, 6 }, 10 },
    { "the same share of each class", RANKING_CHI2, { 2, 4 }, { 4, 8 }, 0 },
    { "in every document", RANKING_CHI2, { 4, 4 }, { 4, 4 }, 0 },
    { "one class alone", RANKING_CHI2, { 2, 0 }, { 4, 0 }, 0 },
    { "a perfect split of equal classes is one bit", RANKING_GAIN, { 4, 0 }, { 4, 4 }, 1 },
    /* 1 - H(1/4) = 1 - (2 - 0.75 log2 3) */
    { "three of four against one of four", RANKING_GAIN, { 3, 1 }, { 4, 4 }, 0.188722 },
    { "the same share of each class", RANKING_GAIN, { 2, 4 }, { 4, 8 }, 0 },
    { "no documents", RANKING_GAIN, { 0, 0 }, { 0, 0 }, 0 },
    /* log2((3.5/5) / (5/10)) */
    { "three of four against one of four", RANKING_MI, { 3, 1 }, { 4, 4 }, 0.485427 },
    { "either class counts", RANKING_MI, { 1, 3 }, { 4, 4 }, 0.485427 },
    /* log2((1.5/5) / (2/10)), and log2((4.5/5) / (5/10)) */
    { "seen once", RANKING_MI, { 1, 0 }, { 4, 4 }, 0.584963 },
    { "seen often beats seen once", RANKING_MI, { 4, 0 }, { 4, 4 }, 0.847997 },
    { "no documents", RANKING_MI, { 0, 0 }, { 0, 0 }, 0 },
    { "both classes add up", RANKING_FREQUENCY, { 3, 1 }, { 4, 4 }, 4 },
};

START_TEST(values_match_those_worked_out_by_hand)
{
    const struct ranking_case *c = &cases[_i];
    double got = ranking_value(c->by, c->with, c->all);

    ck_assert_msg(got > c->want - 1e-6 && got < c->want + 1e-6, "%s, %s: got %f",
                  ranking_names[c->by], c->label, got);
}
END_TEST

START_TEST(leaning_goes_by_shares_and_not_by_counts)
{
    struct class_counts all = { 4, 100 };

    ck_assert(ranking_leans_positive((struct class_counts){ 2, 10 }, all));
    ck_assert(!ranking_leans_positive((struct class_counts){ 1, 50 }, all));
    ck_assert(ranking_leans_positive((struct class_counts){ 1, 0 }, (struct class_counts){ 4, 0 }));
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, values_match_those_worked_out_by_hand, cases);
    tcase_add_test(tests, leaning_goes_by_shares_and_not_by_counts);
}
