/* What the learners with one weight for each column share. */
#include "tools/compare/learner.h"
#include "tools/compare/memory.h"

double *linear_new(const struct documents *documents)
{
    return allocate(documents->vectors[TRAIN].columns + 1, sizeof(double));
}

double linear_score(const double *weights, const struct matrix *vectors, size_t row)
{
    return row_dot(&vectors->rows[row], weights) + weights[vectors->columns];
}

void linear_test(const struct documents *documents, void *shared, const void *model, double *scores)
{
    (void)shared;
    for (size_t i = 0; i < documents->vectors[TEST].count; i++)
        scores[i] = linear_score(model, &documents->vectors[TEST], i);
}
