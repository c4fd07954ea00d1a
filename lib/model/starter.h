/* The starter perceptron. It learns what the site's score must lose for the starter examples to be
 * ham, without letting the site's spam through. It knows only the features that several of the
 * examples have, so it has a fixed size and can hold nobody's secrets. */
#ifndef MODEL_STARTER_H
#define MODEL_STARTER_H
#include "model/ensemble.h"

/* With an empty table it scores everything 0. In the table, `count` is of the examples and the
 * spams that had a feature. */
struct starter {
    struct feature_table table;
};

/* Call the first for every example, then the second once. False without memory. */
bool starter_note_example(struct starter *starter, const struct features *features);
bool starter_choose_features(struct starter *starter);

/* Of these spans together. `deductions` may be NULL. */
double starter_score(const struct starter *starter, const struct feature_span *spans, size_t count,
                     const struct deductions *deductions);

/* Moves the score of these features by up to `step`. `spams` is 1 for a new spam, -1 to take one
 * back, and else 0. `change` may be NULL. */
void starter_step(struct starter *starter, struct feature_span span, float step, int spams,
                  struct model_change *change);
#endif
