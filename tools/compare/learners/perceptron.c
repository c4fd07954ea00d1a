/* Rosenblatt's perceptron: on a mistake, add the document to the weights or take it away. */
#include "tools/compare/learner.h"

#define MAX_PASSES 20

static void run(struct task *task)
{
    const struct matrix *vectors = &task->vectors[TRAIN];
    double *weights = linear_new(task);
    bool erred = true;
    for (int pass = 0; erred && pass < MAX_PASSES; pass++) {
        erred = false;
        for (size_t i = 0; i < vectors->count; i++) {
            double sign = task->labels[i] ? 1 : -1;
            if (sign * linear_score(weights, vectors, i) > 0)
                continue;
            row_add_to(&vectors->rows[i], sign, weights);
            weights[vectors->columns] += sign;
            erred = true;
        }
    }
    linear_test(task, weights);
}

const struct learner learner_perceptron = {
    "perceptron",
    "the plain perceptron, for up to 20 passes",
    USUAL_TF_IDF,
    .run = run,
};
