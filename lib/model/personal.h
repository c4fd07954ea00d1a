/* One user's personal model: a small perceptron that adds to the site's score, and learns where the
 * user differs from the site. Start from { 0 }. No lock. */
#ifndef MODEL_PERSONAL_H
#define MODEL_PERSONAL_H
#include <stdio.h>

#include "tokenize/tokenize.h"

struct personal_model {
    float *weights; /* hashed, so that a user costs kilobytes */
    uint32_t weight_count, steps;
};

void personal_free(struct personal_model *personal);

/* The perceptron's score. */
double personal_score(const struct personal_model *personal, const struct features *features);

/* Moves that score by about `step`. False only without memory. */
bool personal_step(struct personal_model *personal, const struct features *features, float step);
void personal_step_back(struct personal_model *personal, const struct features *features,
                        float step);

size_t personal_bytes(const struct personal_model *personal);

/* The weights alone. Loading needs the other members as they were saved. */
bool personal_save(const struct personal_model *personal, FILE *out);
bool personal_load(struct personal_model *personal, FILE *in);
#endif
