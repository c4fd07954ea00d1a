/* Logistic regression and the linear SVM, both L2-regularised, through liblinear. */
#include <linear.h>

#include "tools/compare/learner.h"

#define SVM_COST 1.0
#define LOGISTIC_COST 30.0 /* its loss never reaches 0, so it wants a lighter penalty */

static void say_nothing(const char *text)
{
    (void)text;
}

/* Columns count from 1, the last is the constant for the bias, and -1 ends a row. */
static void *prepare(const struct matrix *vectors)
{
    struct problem *problem = allocate(1, sizeof *problem);
    *problem = (struct problem){ (int)vectors->count, (int)vectors->columns + 1,
                                 allocate(vectors->count, sizeof(double)),
                                 allocate(vectors->count, sizeof(struct feature_node *)), 1 };
    for (size_t i = 0; i < vectors->count; i++) {
        const struct row *row = &vectors->rows[i];
        struct feature_node *nodes = problem->x[i] = allocate(row->count + 2, sizeof *nodes);
        for (size_t j = 0; j < row->count; j++)
            nodes[j] = (struct feature_node){ (int)row->terms[j].id + 1, row->terms[j].weight };
        nodes[row->count] = (struct feature_node){ problem->n, problem->bias };
        nodes[row->count + 1].index = -1;
    }
    set_print_string_function(say_nothing);
    return problem;
}

static void finish(void *shared)
{
    struct problem *problem = shared;
    for (int i = 0; i < problem->l; i++)
        free(problem->x[i]);
    free(problem->x);
    free(problem->y);
    free(problem);
}

static void solve(struct task *task, int solver, double cost)
{
    const struct parameter parameter = { .solver_type = solver, .eps = 0.01, .C = cost };
    struct problem *problem = task->shared;
    for (int i = 0; i < problem->l; i++)
        problem->y[i] = task->labels[i] ? 1 : -1;
    struct model *model = train(problem, &parameter);
    int positive = model->label[0] == 1 ? 0 : 1;
    double *weights = linear_new(task);
    for (int i = 0; i < problem->n - 1; i++)
        weights[i] = get_decfun_coef(model, i + 1, positive);
    weights[problem->n - 1] = get_decfun_bias(model, positive);
    free_and_destroy_model(&model);
    linear_test(task, weights);
}

static void run_logistic(struct task *task)
{
    solve(task, L2R_LR, LOGISTIC_COST);
}

static void run_svm(struct task *task)
{
    solve(task, L2R_L1LOSS_SVC_DUAL, SVM_COST);
}

const struct learner learner_logistic = {
    "logistic",       "logistic regression (maximum entropy), C = 30",
    USUAL_TF_IDF,     .prepare = prepare,
    .finish = finish, .run = run_logistic,
};

const struct learner learner_svm_linear = {
    "svm-linear",       "linear SVM, C = 1", USUAL_TF_IDF,
    .prepare = prepare, .finish = finish,    .run = run_svm,
};
