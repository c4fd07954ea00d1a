/* Naive Bayes and the perceptron over one table. docs/learning.md gives the formulas. */
#ifndef MODEL_ENSEMBLE_H
#define MODEL_ENSEMBLE_H
#include "model/score.h"
#include "model/table.h"

struct ensemble {
    struct feature_table table;
    uint32_t total[2]; /* of ham and spam, in counting units */
    uint64_t version;  /* rises whenever a score may have changed */
};

/* Of `message`, it reads the features and what is to be left out. */
struct cached_score ensemble_score(const struct ensemble *ensemble, struct cached_score message);

void ensemble_explain(const struct ensemble *ensemble, const struct cached_score *cached,
                      double *shares);

/* The ensemble must not have changed since it gave the score. False, with nothing changed, without
 * memory. */
bool ensemble_add(struct ensemble *ensemble, const struct cached_score *cached,
                  struct model_update change);
void ensemble_subtract(struct ensemble *ensemble, const struct cached_score *cached,
                       struct model_update change);
#endif
