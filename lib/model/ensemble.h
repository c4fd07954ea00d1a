/* Naive Bayes and the perceptron over one table. docs/learning.md gives the formulas. */
#ifndef MODEL_ENSEMBLE_H
#define MODEL_ENSEMBLE_H
#include "model/model.h"
#include "model/table.h"

struct ensemble {
    struct feature_table table;
    uint32_t total[2]; /* of ham and spam, in counting units */
};

/* What one message adds to the ensemble. */
struct change {
    bool spam;
    int units;  /* to the counts of its class */
    float step; /* to the perceptron's score of it */
};

/* Unseen features are scored as a view of their own, which dilutes no other and is never learned.
 */
enum {
    VIEW_UNSEEN = VIEW_COUNT,
    SCORED_VIEWS
};

/* A message as the ensemble sees it. */
struct reading {
    struct model_score score;
    const struct features *features;
    struct change own; /* counts that are left out, as if it had not been learned */
    float bayes_scale[SCORED_VIEWS], input_scale[SCORED_VIEWS];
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
