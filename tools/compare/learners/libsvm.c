/* SVMs with polynomial and RBF kernels, through libsvm. All topics share one precomputed kernel
 * matrix, which takes 16 bytes for each pair of training documents. */
#include <libsvm/svm.h>
#include <math.h>
#include <string.h>

#include "tools/compare/learner.h"

#define MAX_DOCUMENTS 16000 /* 4 GB */
#define COST 10.0
#define RBF_GAMMA 0.6
#define CACHE_MEGABYTES 200

typedef double kernel_fn(double dot, double squares);

static double polynomial(double dot, double squares)
{
    (void)squares;
    return (dot + 1) * (dot + 1);
}

static double radial(double dot, double squares)
{
    return exp(-RBF_GAMMA * (squares - 2 * dot));
}

struct kernel {
    kernel_fn *function;
    struct svm_problem problem;
    /* Each support vector's kernel with the test documents, made when it is first needed. */
    double **test_rows;
    struct matrix test_holders;
    double *test_squares;
};

/* The kernel of one document with each of the others, whose transpose and squares are given. */
static void kernel_row(kernel_fn *function, const struct row *row, const struct matrix *holders,
                       const double *squares, double *out)
{
    double square = row_square(row);
    memset(out, 0, holders->columns * sizeof *out);
    for (size_t i = 0; i < row->count; i++)
        row_add_to(&holders->rows[row->terms[i].id], row->terms[i].weight, out);
    for (size_t i = 0; i < holders->columns; i++)
        out[i] = function(out[i], square + squares[i]);
}

static double *squares_of(const struct matrix *vectors)
{
    double *squares = allocate(vectors->count, sizeof *squares);
    for (size_t i = 0; i < vectors->count; i++)
        squares[i] = row_square(&vectors->rows[i]);
    return squares;
}

static void say_nothing(const char *text)
{
    (void)text;
}

/* In libsvm's precomputed form, a row's first value is its own number, from 1. */
static struct kernel *prepare(const struct matrix *vectors, kernel_fn *function)
{
    size_t count = vectors->count;
    struct kernel *kernel = allocate(1, sizeof *kernel);
    struct matrix holders = matrix_transpose(vectors);
    double *squares = squares_of(vectors), *values = allocate(count, sizeof *values);
    kernel->function = function;
    kernel->test_rows = allocate(count, sizeof(double *));
    kernel->problem = (struct svm_problem){ (int)count, allocate(count, sizeof(double)),
                                            allocate(count, sizeof(struct svm_node *)) };
    for (size_t i = 0; i < count; i++) {
        struct svm_node *nodes = kernel->problem.x[i] = allocate(count + 2, sizeof *nodes);
        kernel_row(function, &vectors->rows[i], &holders, squares, values);
        nodes[0].value = (double)i + 1;
        for (size_t j = 0; j < count; j++)
            nodes[j + 1] = (struct svm_node){ (int)j + 1, values[j] };
        nodes[count + 1].index = -1;
    }
    free(values);
    free(squares);
    matrix_free(&holders);
    svm_set_print_string_function(say_nothing);
    return kernel;
}

static void *prepare_polynomial(const struct matrix *train)
{
    return prepare(train, polynomial);
}

static void *prepare_radial(const struct matrix *train)
{
    return prepare(train, radial);
}

static void finish(void *shared)
{
    struct kernel *kernel = shared;
    for (int i = 0; i < kernel->problem.l; i++) {
        free(kernel->problem.x[i]);
        free(kernel->test_rows[i]);
    }
    free(kernel->problem.x);
    free(kernel->problem.y);
    free(kernel->test_rows);
    free(kernel->test_squares);
    matrix_free(&kernel->test_holders);
    free(kernel);
}

static const double *test_row(struct kernel *kernel, const struct matrix vectors[PARTS],
                              size_t document)
{
    if (kernel->test_squares == NULL) {
        kernel->test_holders = matrix_transpose(&vectors[TEST]);
        kernel->test_squares = squares_of(&vectors[TEST]);
    }
    double **row = &kernel->test_rows[document];
    if (*row == NULL) {
        *row = allocate(vectors[TEST].count, sizeof **row);
        kernel_row(kernel->function, &vectors[TRAIN].rows[document], &kernel->test_holders,
                   kernel->test_squares, *row);
    }
    return *row;
}

static void run(struct task *task)
{
    const struct svm_parameter parameter = { .svm_type = C_SVC,
                                             .kernel_type = PRECOMPUTED,
                                             .cache_size = CACHE_MEGABYTES,
                                             .eps = 0.001,
                                             .C = COST,
                                             .shrinking = 1 };
    const struct matrix *vectors = task->vectors;
    struct kernel *kernel = task->shared;
    for (size_t i = 0; i < vectors[TRAIN].count; i++)
        kernel->problem.y[i] = task->labels[i] ? 1 : -1;
    struct svm_model *svm = svm_train(&kernel->problem, &parameter);
    task->trained = clock();

    size_t count = vectors[TEST].count;
    double sign = svm->label[0];
    for (size_t i = 0; i < count; i++)
        task->scores[i] = -sign * svm->rho[0];
    for (int i = 0; i < svm->l; i++) {
        const double *values = test_row(kernel, vectors, (size_t)svm->sv_indices[i] - 1);
        for (size_t j = 0; j < count; j++)
            task->scores[j] += sign * svm->sv_coef[0][i] * values[j];
    }
    svm_free_and_destroy_model(&svm);
}

const struct learner learner_svm_poly = {
    "svm-poly",
    "SVM with the kernel (x.y + 1)^2, C = 10",
    USUAL_TF_IDF,
    .max_documents = MAX_DOCUMENTS,
    .prepare = prepare_polynomial,
    .finish = finish,
    .run = run,
};

const struct learner learner_svm_rbf = {
    "svm-rbf",
    "SVM with the kernel exp(-0.6 |x - y|^2), C = 10",
    USUAL_TF_IDF,
    .max_documents = MAX_DOCUMENTS,
    .prepare = prepare_radial,
    .finish = finish,
    .run = run,
};
