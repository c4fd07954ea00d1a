/* What the learners with one weight for each column share. */
#include "tools/compare/learner.h"

double *linear_new(const struct task *task)
{
    return allocate(task->vectors[TRAIN].columns + 1, sizeof(double));
}

double linear_score(const double *weights, const struct matrix *vectors, size_t row)
{
    return row_dot(&vectors->rows[row], weights) + weights[vectors->columns];
}

void linear_test(struct task *task, double *weights)
{
    task->trained = clock();
    for (size_t i = 0; i < task->vectors[TEST].count; i++)
        task->scores[i] = linear_score(weights, &task->vectors[TEST], i);
    free(weights);
}
