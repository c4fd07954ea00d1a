/* Rocchio: the topic's centroid less a part of the rest's, without negative weights. */
#include <math.h>
#include <stdlib.h>

#include "tools/compare/learner.h"
#include "tools/compare/memory.h"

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

static void *train(const struct documents *documents, void *shared, const bool *labels)
{
    const struct matrix *vectors = &documents->vectors[TRAIN];
    double *weights = linear_new(documents);
    size_t positives = 0;
    (void)shared;
    for (size_t i = 0; i < vectors->count; i++)
        positives += labels[i];
    for (size_t i = 0; i < vectors->count; i++)
        row_add_to(&vectors->rows[i],
                   labels[i] ? 1 / (double)positives
                             : -REST_WEIGHT / (double)(vectors->count - positives),
                   weights);
    for (size_t i = 0; i < vectors->columns; i++)
        weights[i] = fmax(0, weights[i]);
    weights[vectors->columns] = -find_cut(vectors, weights, positives);
    return weights;
}

/* LSA's axes point either way, so dropping negative weights would mean nothing there. */
const struct learner learner_rocchio = {
    "rocchio",       "Rocchio's centroid classifier",
    USUAL_TF_IDF,    .needs_words = true,
    .train = train,  .test = linear_test,
    .discard = free,
};
