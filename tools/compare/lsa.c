/* A truncated SVD by subspace iteration (Halko, Martinsson and Tropp 2011). The sparse matrix is
 * only multiplied; LAPACK factors the thin dense products, which are kept by columns. */
#include <lapacke.h>
#include <sys/param.h>

#include "tools/compare/represent.h"

enum {
    EXTRA_DIMENSIONS = 20,
    ROUNDS = 4,
};

/* out = matrix × in, where both have `width` columns. */
static void multiply(const struct matrix *matrix, const double *in, size_t width, double *out)
{
    for (size_t k = 0; k < width; k++)
        for (size_t i = 0; i < matrix->count; i++)
            out[k * matrix->count + i] = row_dot(&matrix->rows[i], in + k * matrix->columns);
}

/* Replaces the columns by their left singular vectors, strongest first. */
static void orthonormalise(double *dense, size_t height, size_t width)
{
    double *values = allocate(width, sizeof *values), *spare = allocate(width, sizeof *spare);
    /* With valid arguments and finite input, it fails only for want of memory. */
    need_memory(LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'O', 'N', (lapack_int)height, (lapack_int)width,
                               dense, (lapack_int)height, values, NULL, 1, NULL, 1, spare) >= 0);
    free(values);
    free(spare);
}

static double *singular_vectors(const struct matrix *train, size_t width)
{
    struct matrix turned = matrix_transpose(train);
    double *right = allocate(train->columns * width, sizeof *right);
    double *left = allocate(train->count * width, sizeof *left);
    unsigned short seed[3] = { 1, 2, 3 };
    for (size_t i = 0; i < train->columns * width; i++)
        right[i] = erand48(seed) - 0.5;
    for (int round = 0; round < ROUNDS; round++) {
        multiply(train, right, width, left);
        orthonormalise(left, train->count, width);
        multiply(&turned, left, width, right);
    }
    orthonormalise(right, train->columns, width);
    free(left);
    matrix_free(&turned);
    return right;
}

void lsa_reduce(struct matrix vectors[PARTS], size_t dimensions)
{
    size_t columns = vectors[TRAIN].columns, rank = MIN(vectors[TRAIN].count, columns);
    double *basis = singular_vectors(&vectors[TRAIN], MIN(dimensions + EXTRA_DIMENSIONS, rank));
    dimensions = MIN(dimensions, rank);
    for (enum part part = TRAIN; part < PARTS; part++) {
        struct matrix reduced = matrix_new(vectors[part].count, dimensions);
        for (size_t i = 0; i < reduced.count; i++) {
            reduced.rows[i] = (struct row){ allocate(dimensions, sizeof(struct term)), dimensions };
            for (size_t k = 0; k < dimensions; k++)
                reduced.rows[i].terms[k] =
                    (struct term){ k, (float)row_dot(&vectors[part].rows[i], basis + k * columns) };
        }
        matrix_free(&vectors[part]);
        vectors[part] = reduced;
    }
    free(basis);
}
