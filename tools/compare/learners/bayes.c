/* Multinomial naive Bayes. Its additive smoothing is chosen on every fifth training document. */
#include <math.h>

#include "model/measure.h"
#include "tools/compare/learner.h"

#define HOLD_OUT_ONE_IN 5

/* The first also serves where the held-out documents cannot tell. */
static const double smoothings[] = { 0.03, 0.003, 0.01, 0.1, 0.3, 1 };

struct tally {
    double *counts[2]; /* by label and column */
    double words[2], documents[2];
    size_t vocabulary;
};

static bool is_held_out(size_t document)
{
    return document % HOLD_OUT_ONE_IN == HOLD_OUT_ONE_IN - 1;
}

static void count(struct tally *tally, const struct matrix *train, const bool *labels,
                  bool held_out)
{
    for (size_t i = 0; i < train->count; i++) {
        if (is_held_out(i) != held_out)
            continue;
        tally->documents[labels[i]]++;
        for (size_t j = 0; j < train->rows[i].count; j++) {
            const struct term *term = &train->rows[i].terms[j];
            tally->vocabulary += tally->counts[0][term->id] + tally->counts[1][term->id] == 0;
            tally->counts[labels[i]][term->id] += term->weight;
            tally->words[labels[i]] += term->weight;
        }
    }
}

/* A word that was never seen does not count. */
static void fit(const struct tally *tally, size_t columns, double smoothing, double *weights)
{
    double extra = smoothing * (double)tally->vocabulary;
    double lengths = (tally->words[0] + extra) / (tally->words[1] + extra);
    for (size_t i = 0; i < columns; i++) {
        double with = tally->counts[1][i], without = tally->counts[0][i];
        weights[i] =
            with + without == 0 ? 0 : log(lengths * (with + smoothing) / (without + smoothing));
    }
    weights[columns] = log(tally->documents[1] / tally->documents[0]);
}

static double choose_smoothing(const struct tally *tally, const struct matrix *train,
                               const bool *labels, double *weights)
{
    struct scored *rows = allocate(train->count, sizeof *rows);
    double best = smoothings[0], least_error = INFINITY;
    for (size_t k = 0; k < COUNT_OF(smoothings); k++) {
        size_t held = 0;
        fit(tally, train->columns, smoothings[k], weights);
        for (size_t i = 0; i < train->count; i++)
            if (is_held_out(i))
                rows[held++] = (struct scored){ row_dot(&train->rows[i], weights), labels[i] };
        double error = measure_roca_error(rows, held);
        if (error < least_error) {
            least_error = error;
            best = smoothings[k];
        }
    }
    free(rows);
    return best;
}

static void run(struct task *task)
{
    const struct matrix *vectors = &task->vectors[TRAIN];
    struct tally tally = { .counts = { linear_new(task), linear_new(task) } };
    double *weights = linear_new(task);
    count(&tally, vectors, task->labels, false);
    double smoothing = choose_smoothing(&tally, vectors, task->labels, weights);
    count(&tally, vectors, task->labels, true);
    fit(&tally, vectors->columns, smoothing, weights);
    free(tally.counts[0]);
    free(tally.counts[1]);
    linear_test(task, weights);
}

const struct learner learner_bayes = {
    "bayes",
    "multinomial naive Bayes, with smoothing tuned on held-out documents",
    { .weights = WEIGHTS_TF },
    .needs_words = true,
    .run = run,
};
