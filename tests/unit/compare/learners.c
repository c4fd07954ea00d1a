/* Each learner and representation on an example small enough to work out on paper. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/unit.h"
#include "tools/compare/experiment.h"

enum {
    COLUMNS = 3,
    MAX_ROWS = 32
};

/* Documents are parted by spaces. Each is its three weights as digits, after + if it has the topic.
 */
static struct matrix matrix_of(const char *text, bool labels[MAX_ROWS])
{
    struct matrix matrix = matrix_new(MAX_ROWS, COLUMNS);
    matrix.count = 0;
    for (struct span rest = span_of(text); rest.len > 0; matrix.count++) {
        struct span digits = span_cut(&rest, ' ');
        struct row *row = &matrix.rows[matrix.count];
        if (digits.len < COLUMNS)
            abort();
        labels[matrix.count] = digits.data[0] == '+';
        row->terms = allocate(COLUMNS, sizeof *row->terms);
        for (size_t i = 0; i < COLUMNS; i++) {
            int weight = digits.data[digits.len - COLUMNS + i] - '0';
            if (weight != 0)
                row->terms[row->count++] = (struct term){ i, (float)weight };
        }
    }
    return matrix;
}

#define EIGHT(document)                                                                            \
    document " " document " " document " " document " " document " " document " " document         \
             " " document

static const struct learner_case {
    const struct learner *learner;
    const char *train, *test;
    double want[2], within;
    const char *rules;
} learner_cases[] = {
    /* Both classes hold three words, so with smoothing 0.03 the weights are ln(2.03 / 0.03) and
     * ln(1.03 / 3.03). */
    { &learner_bayes, "+210 030", "100 020", { 4.21459, -2.15801 }, 1e-4, NULL },
    /* Means 6 and 2, both with variance 1: ((x - 2)^2 - (x - 6)^2) / 2 = 4x - 16. */
    { &learner_gaussian, "+500 +700 100 300", "500 000", { 4, -16 }, 1e-4, NULL },
    /* One mistake on each document leaves the weights (1, -1, 0) and no bias. */
    { &learner_perceptron, "+100 010", "300 021", { 3, -2 }, 1e-9, NULL },
    /* By symmetry the weights are (w, -w), where w = 30 / (1 + e^w), which is 2.429. */
    { &learner_logistic, "+100 010", "100 020", { 2.429, -4.858 }, 0.1, NULL },
    /* Both documents lie on the margin: the weights are (1, -1). */
    { &learner_svm_linear, "010 +100", "200 030", { 2, -3 }, 0.05, NULL },
    /* K is 4 within and 1 between, so each alpha is 1/3. The second score is (1 - 9) / 3. */
    { &learner_svm_poly, "010 +100", "100 020", { 1, -8.0 / 3 }, 1e-3, NULL },
    /* Each alpha is 1 / (1 - e^-1.2). The second score is that times e^-3 - e^-0.6. */
    { &learner_svm_rbf, "+100 010", "100 020", { 1, -0.71411 }, 1e-3, NULL },
    /* Cosines 1 for and 0.6 against: 0.4 / 1.6. The second has only a negative neighbour. */
    { &learner_knn, "+100 340", "100 010", { 0.25, -1 }, 1e-6, NULL },
    /* (3, 1, 0) - (1, 2, 0) leaves the weights (2, 0, 0); the cut lies between 4 and 2. */
    { &learner_rocchio, "+220 +400 120", "300 090", { 3, -3 }, 1e-9, NULL },
    /* One split, with leaves (8 + 1) / (8 + 2) and (0 + 1) / (8 + 2). */
    { &learner_tree, EIGHT("+110") " " EIGHT("010"), "101 011", { 0.4, -0.4 }, 1e-9, NULL },
    /* Each word alone covers a negative; together they cover three positives: 4 / 5 by Laplace. */
    { &learner_rules,
      "+110 +110 +111 100 010 001",
      "110 101",
      { 0.3, -0.5 },
      1e-9,
      "if \"cheap\" and \"pills\" (3 right, 0 wrong)\n" },
};

START_TEST(a_learner_gives_the_worked_scores)
{
    const struct learner_case *c = &learner_cases[_i];
    const struct learner *learner = c->learner;
    char cheap[] = "cheap", pills[] = "pills", today[] = "today",
         *names[] = { cheap, pills, today };
    bool labels[MAX_ROWS], unused[MAX_ROWS];
    struct matrix vectors[PARTS] = { matrix_of(c->train, labels), matrix_of(c->test, unused) };
    double scores[2];
    struct task task = { vectors, NULL, names, .labels = labels, .scores = scores };
    task.shared = learner->prepare != NULL ? learner->prepare(&vectors[TRAIN]) : NULL;
    learner->run(&task);
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        ck_assert_msg(fabs(scores[i] - c->want[i]) <= c->within, "%s: score %zu is %g",
                      learner->name, i, scores[i]);
    if (c->rules != NULL)
        ck_assert_str_eq(buf_text(&task.rules), c->rules);
    buf_free(&task.rules);
    if (learner->finish != NULL)
        learner->finish(task.shared);
    matrix_free(&vectors[TRAIN]);
    matrix_free(&vectors[TEST]);
}
END_TEST

/* Each test document has the one word of a training document, and a third is new. */
START_TEST(the_ensemble_sides_with_the_word_that_it_saw)
{
    struct feature words[] = { { 0x1111111111111111, VIEW_BODY, FEATURE_WORD, 1 },
                               { 0x5555555555555555, VIEW_BODY, FEATURE_WORD, 1 },
                               { 0x9999999999999999, VIEW_BODY, FEATURE_WORD, 1 } };
    struct features sets[COUNT_OF(words)], *const parts[PARTS] = { sets, sets };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        sets[i] = (struct features){ &words[i], 1, 1, .header_count = 0 };
    const struct matrix vectors[PARTS] = { { .count = 2 }, { .count = 3 } };
    const bool labels[] = { true, false };
    double scores[3];
    learner_ensemble.run(&(struct task){ vectors, parts, .labels = labels, .scores = scores });
    ck_assert(scores[0] > 0 && scores[1] < 0 && fabs(scores[2]) < 1e-6);
}
END_TEST

static const struct representation_case {
    struct representation how;
    double want[COLUMNS];
} representation_cases[] = {
    { { .weights = WEIGHTS_BINARY }, { 1, 1, 0 } },
    { { .weights = WEIGHTS_TF, .normalise = true }, { 0.6, 0.8, 0 } },
    /* (1 + ln 3)(1 + ln 5/3), and 1 + ln 4 for the word that all have. */
    { { .weights = WEIGHTS_TF_IDF }, { 3.17064, 2.38629, 0 } },
    { { .weights = WEIGHTS_TF, .keep = 1, .by = RANKING_FREQUENCY }, { 0, 4, 0 } },
    { { .weights = WEIGHTS_TF, .keep = 1, .by = RANKING_CHI2 }, { 3, 0, 0 } },
    { { .weights = WEIGHTS_TF, .keep = 1, .by = RANKING_GAIN }, { 3, 0, 0 } },
};

START_TEST(a_representation_gives_the_worked_weights)
{
    const struct representation_case *c = &representation_cases[_i];
    bool labels[PARTS][MAX_ROWS];
    struct topic topic = { NULL, { labels[TRAIN], labels[TEST] } };
    struct corpus corpus = { .counts = { matrix_of("+110 +111 010 011", labels[TRAIN]),
                                         matrix_of("340", labels[TEST]) },
                             .topics = &topic,
                             .topic_count = 1 };
    struct matrix vectors[PARTS];
    double got[COLUMNS] = { 0 };
    represent(&corpus, &c->how, vectors);
    row_add_to(&vectors[TEST].rows[0], 1, got);
    for (size_t i = 0; i < COLUMNS; i++)
        ck_assert_double_eq_tol(got[i], c->want[i], 1e-4);
    for (enum part part = TRAIN; part < PARTS; part++) {
        matrix_free(&vectors[part]);
        matrix_free(&corpus.counts[part]);
    }
}
END_TEST

/* The first two words always come together, so the first axis is (0.6, 0.8, 0). */
START_TEST(lsa_finds_the_strongest_axis)
{
    bool labels[MAX_ROWS];
    struct matrix vectors[PARTS] = { matrix_of("340 680 001", labels), matrix_of("509", labels) };
    lsa_reduce(vectors, 1);
    ck_assert_uint_eq(vectors[TEST].rows[0].count, 1);
    ck_assert_double_eq_tol(fabsf(vectors[TEST].rows[0].terms[0].weight), 3, 1e-5);
    matrix_free(&vectors[TRAIN]);
    matrix_free(&vectors[TEST]);
}
END_TEST

/* Of the best two, one is right and the other is one of three tied, of which one is right. */
START_TEST(ties_at_the_break_even_count_by_their_share)
{
    struct scored rows[] = { { 1, false }, { 5, true }, { 1, true }, { -2, false }, { 1, false } };
    struct totals totals = { 0 };
    totals_add(&totals, rows, COUNT_OF(rows));
    ck_assert_double_eq_tol(totals.right_at_break_even, 4.0 / 3, 1e-9);
    ck_assert(totals.positives == 2 && totals.called == 4 && totals.right == 2 &&
              totals.pairs == 6);
    ck_assert_double_eq_tol(totals.pairs_wrong, 1, 1e-9);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, a_learner_gives_the_worked_scores, learner_cases);
    tcase_add_test(tests, the_ensemble_sides_with_the_word_that_it_saw);
    unit_add_table(tests, a_representation_gives_the_worked_weights, representation_cases);
    tcase_add_test(tests, lsa_finds_the_strongest_axis);
    tcase_add_test(tests, ties_at_the_break_even_count_by_their_share);
}
