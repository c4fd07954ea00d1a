/* Gaussian naive Bayes: in each class, each dimension is an independent normal variable. */
#include <math.h>
#include <stdlib.h>

#include "tools/compare/learner.h"
#include "tools/compare/memory.h"

/* Keeps a class of one document, or a constant dimension, from having no width. */
#define MIN_VARIANCE 1e-6

struct normal {
    double mean, variance;
};

struct gaussian {
    double at_origin;           /* the score of an empty document */
    struct normal normals[][2]; /* by column and label */
};

static double log_ratio(const struct normal by_label[2], double x)
{
    double sum = 0;
    for (int label = 0; label < 2; label++) {
        const struct normal *normal = &by_label[label];
        double log_density =
            -(log(normal->variance) + pow(x - normal->mean, 2) / normal->variance) / 2;
        sum += label ? log_density : -log_density;
    }
    return sum;
}

static void *train(const struct documents *documents, void *shared, const bool *labels)
{
    const struct matrix *vectors = &documents->vectors[TRAIN];
    struct gaussian *model = allocate(sizeof *model + vectors->columns * sizeof *model->normals, 1);
    double counts[2] = { 0 };
    (void)shared;
    for (size_t i = 0; i < vectors->count; i++) {
        counts[labels[i]]++;
        for (size_t j = 0; j < vectors->rows[i].count; j++) {
            const struct term *term = &vectors->rows[i].terms[j];
            model->normals[term->id][labels[i]].mean += term->weight;
            model->normals[term->id][labels[i]].variance += (double)term->weight * term->weight;
        }
    }
    model->at_origin = log(counts[1] / counts[0]);
    for (size_t column = 0; column < vectors->columns; column++) {
        for (int label = 0; label < 2; label++) {
            struct normal *normal = &model->normals[column][label];
            normal->mean /= counts[label];
            normal->variance =
                fmax(MIN_VARIANCE, normal->variance / counts[label] - pow(normal->mean, 2));
        }
        model->at_origin += log_ratio(model->normals[column], 0);
    }
    return model;
}

static void test(const struct documents *documents, void *shared, const void *model, double *scores)
{
    const struct gaussian *gaussian = model;
    const struct matrix *vectors = &documents->vectors[TEST];
    (void)shared;
    for (size_t i = 0; i < vectors->count; i++) {
        scores[i] = gaussian->at_origin;
        for (size_t j = 0; j < vectors->rows[i].count; j++) {
            const struct term *term = &vectors->rows[i].terms[j];
            scores[i] += log_ratio(gaussian->normals[term->id], term->weight) -
                         log_ratio(gaussian->normals[term->id], 0);
        }
    }
}

const struct learner learner_gaussian = {
    "gaussian",
    "Gaussian naive Bayes, on 100 LSA dimensions",
    { .weights = WEIGHTS_TF_IDF, .normalise = true, .lsa = 100 },
    .train = train,
    .test = test,
    .discard = free,
};
