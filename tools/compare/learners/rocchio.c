/* Rocchio: the topic's centroid less a part of the rest's, without negative weights. */
#include <math.h>

#include "tools/compare/learner.h"

#define REST_WEIGHT 1.0

static int highest_first(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

/* The method only ranks. This cut calls as many training documents positive as there are. */
static double find_cut(const struct matrix *vectors, const double *weights, size_t positives)
{
    double *scores = allocate(vectors->count, sizeof *scores);
    for (size_t i = 0; i < vectors->count; i++)
        scores[i] = row_dot(&vectors->rows[i], weights);
    qsort(scores, vectors->count, sizeof *scores, highest_first);
    double cut = (scores[positives - 1] + scores[positives]) / 2;
    free(scores);
    return cut;
}

static void run(struct task *task)
{
    const struct matrix *vectors = &task->vectors[TRAIN];
    double *weights = linear_new(task);
    size_t positives = 0;
    for (size_t i = 0; i < vectors->count; i++)
        positives += task->labels[i];
    for (size_t i = 0; i < vectors->count; i++)
        row_add_to(&vectors->rows[i],
                   task->labels[i] ? 1 / (double)positives
                                   : -REST_WEIGHT / (double)(vectors->count - positives),
                   weights);
    for (size_t i = 0; i < vectors->columns; i++)
        weights[i] = fmax(0, weights[i]);
    weights[vectors->columns] = -find_cut(vectors, weights, positives);
    linear_test(task, weights);
}

/* LSA's axes point either way, so dropping negative weights would mean nothing there. */
const struct learner learner_rocchio = {
    "rocchio", "Rocchio's centroid classifier", USUAL_TF_IDF, .needs_words = true, .run = run,
};
