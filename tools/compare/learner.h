/* What each learner offers: it is trained and then tested, for each topic in turn. */
#ifndef COMPARE_LEARNER_H
#define COMPARE_LEARNER_H
#include <time.h>

#include "tools/compare/represent.h"

struct task {
    const struct matrix *vectors;     /* [PARTS] */
    struct features *const *features; /* [PARTS] */
    char *const *names;               /* of the columns, without LSA */
    void *shared;                     /* what the learner prepared for all topics */
    const bool *labels;               /* of the training documents; they hold both classes */

    /* The learner fills these. */
    clock_t trained;  /* when training ended and testing began */
    double *scores;   /* one for each test document; above 0 means that it has the topic */
    struct buf rules; /* the model in words, a rule a line, if the learner `has_rules` */
};

struct learner {
    const char *name, *summary;
    struct representation usual;
    bool needs_words; /* it cannot use LSA's dimensions, which are signed and nameless */
    bool has_rules;
    size_t max_documents; /* for training; 0 for any number */

    void (*run)(struct task *task);

    /* These make and free what all topics share. Both may be NULL. */
    void *(*prepare)(const struct matrix *train);
    void (*finish)(void *shared);
};

extern const struct learner learner_ensemble, learner_bayes, learner_gaussian, learner_perceptron,
    learner_logistic, learner_svm_linear, learner_svm_poly, learner_svm_rbf, learner_knn,
    learner_rocchio, learner_tree, learner_rules;

#define USUAL_TF_IDF .usual.weights = WEIGHTS_TF_IDF, .usual.normalise = true

/* A linear model is one allocation: a weight for each column, and then the bias. */
double *linear_new(const struct task *task);
double linear_score(const double *weights, const struct matrix *vectors, size_t row);

/* Ends the training, scores the test documents, and frees the weights. */
void linear_test(struct task *task, double *weights);
#endif
