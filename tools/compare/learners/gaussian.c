/* Gaussian naive Bayes: in each class, each dimension is an independent normal variable. */
#include <math.h>

#include "tools/compare/learner.h"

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

static double score(const struct gaussian *model, const struct row *row)
{
    double sum = model->at_origin;
    for (const struct term *term = row->terms; term < row->terms + row->count; term++)
        sum += log_ratio(model->normals[term->id], term->weight) -
               log_ratio(model->normals[term->id], 0);
    return sum;
}

static void run(struct task *task)
{
    const struct matrix *vectors = &task->vectors[TRAIN];
    struct gaussian *model = allocate(sizeof *model + vectors->columns * sizeof *model->normals, 1);
    double counts[2] = { 0 };
    for (size_t i = 0; i < vectors->count; i++) {
        counts[task->labels[i]]++;
        for (size_t j = 0; j < vectors->rows[i].count; j++) {
            const struct term *term = &vectors->rows[i].terms[j];
            model->normals[term->id][task->labels[i]].mean += term->weight;
            model->normals[term->id][task->labels[i]].variance +=
                (double)term->weight * term->weight;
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
    task->trained = clock();
    for (size_t i = 0; i < task->vectors[TEST].count; i++)
        task->scores[i] = score(model, &task->vectors[TEST].rows[i]);
    free(model);
}

const struct learner learner_gaussian = {
    "gaussian", "Gaussian naive Bayes, on 100 LSA dimensions", USUAL_TF_IDF, .usual.lsa = 100,
    .run = run,
};
