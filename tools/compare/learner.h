/* The interface behind which every learner stands. For each topic in turn, a learner is trained
 * and then tested. */
#ifndef COMPARE_LEARNER_H
#define COMPARE_LEARNER_H
#include "tools/compare/represent.h"

struct documents {
    const struct matrix *vectors;     /* [PARTS] */
    struct features *const *features; /* [PARTS] */
    char *const *names;               /* of the columns, without LSA */
};

struct learner {
    const char *name, *summary;
    struct representation usual;
    bool needs_words;     /* it cannot use LSA's dimensions, which are signed and nameless */
    size_t max_documents; /* for training; 0 for any number */

    /* What all topics share. Both may be NULL. */
    void *(*prepare)(const struct documents *documents);
    void (*finish)(void *shared);

    /* The labels hold both classes. */
    void *(*train)(const struct documents *documents, void *shared, const bool *labels);

    /* One score for each test document; above 0 means that it has the topic. */
    void (*test)(const struct documents *documents, void *shared, const void *model,
                 double *scores);

    /* Appends the model in words, a rule a line. May be NULL. */
    void (*describe)(const struct documents *documents, const void *model, struct buf *out);
    void (*discard)(void *model);
};

extern const struct learner learner_ensemble, learner_bayes, learner_gaussian, learner_perceptron,
    learner_logistic, learner_svm_linear, learner_svm_poly, learner_svm_rbf, learner_knn,
    learner_rocchio, learner_tree, learner_rules;

#define USUAL_TF_IDF                                                                               \
    {                                                                                              \
        .weights = WEIGHTS_TF_IDF, .normalise = true                                               \
    }

/* A linear model is one allocation: a weight for each column, and then the bias. */
double *linear_new(const struct documents *documents);
double linear_score(const double *weights, const struct matrix *vectors, size_t row);
void linear_test(const struct documents *documents, void *shared, const void *model,
                 double *scores);
#endif
