/* Naive Bayes and the perceptron over one table. docs/learning.md gives the formulas. */
#ifndef MODEL_ENSEMBLE_H
#define MODEL_ENSEMBLE_H
#include "model/reading.h"
#include "model/table.h"

struct ensemble {
    struct feature_table table;
    uint32_t total[2]; /* of ham and spam, in counting units */
    uint64_t edition;  /* rises whenever a score may have changed */
};

/* `own` may be NULL. */
struct reading ensemble_read(const struct ensemble *ensemble, const struct features *features,
                             const struct change *own);

void ensemble_explain(const struct ensemble *ensemble, const struct reading *reading,
                      double *shares);

/* The ensemble must be as it was read. False, with nothing changed, without memory. */
bool ensemble_add(struct ensemble *ensemble, const struct reading *reading, struct change change);
void ensemble_subtract(struct ensemble *ensemble, const struct reading *reading,
                       struct change change);
#endif
