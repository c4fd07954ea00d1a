/* Rosenblatt's perceptron: on a mistake, add the document to the weights or take it away. */
#include <stdlib.h>

#include "tools/compare/learner.h"

#define MAX_PASSES 20

static void *train(const struct documents *documents, void *shared, const bool *labels)
{
    const struct matrix *vectors = &documents->vectors[TRAIN];
    double *weights = linear_new(documents);
    bool erred = true;
    (void)shared;
    for (int pass = 0; erred && pass < MAX_PASSES; pass++) {
        erred = false;
        for (size_t i = 0; i < vectors->count; i++) {
            double sign = labels[i] ? 1 : -1;
            if (sign * linear_score(weights, vectors, i) > 0)
                continue;
            row_add_to(&vectors->rows[i], sign, weights);
            weights[vectors->columns] += sign;
            erred = true;
        }
    }
    return weights;
}

const struct learner learner_perceptron = {
    "perceptron",        "the plain perceptron, for up to 20 passes",
    USUAL_TF_IDF,        .train = train,
    .test = linear_test, .discard = free,
};
