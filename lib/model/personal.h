/* One user's personal model, which adds to the site's score. It has a small perceptron, which
 * learns where the user differs from the site, and sketches of the reported messages, which make
 * each correction stick to its near-copies whatever the site learns later. Start from { 0 }. No
 * lock. */
#ifndef MODEL_PERSONAL_H
#define MODEL_PERSONAL_H
#include <stdio.h>

#include "model/sketch.h"

#define PERSONAL_MAX_CORRECTIONS 1000 /* past it, the oldest is let go */

struct personal_model {
    float *weights; /* hashed, so that a user costs kilobytes */
    struct correction *corrections;
    uint32_t weight_count, steps, correction_count;
};

void personal_free(struct personal_model *personal);

/* The perceptron's score. */
double personal_score(const struct personal_model *personal, const struct features *features);

/* Moves that score by about `step`. False only without memory. */
bool personal_step(struct personal_model *personal, const struct features *features, float step);
void personal_step_back(struct personal_model *personal, const struct features *features,
                        float step);

/* `ref` names the correction. False only without memory. */
bool personal_add_correction(struct personal_model *personal, const struct sketch *sketch,
                             bool spam, int64_t ref);
void personal_remove_correction(struct personal_model *personal, int64_t ref);

struct nearest_correction {
    double closeness; /* 0 for unrelated mail, rising to 1 for a near-copy */
    bool spam;
    int64_t ref;
};

/* The correction that is most like this message. Of two that are about as near, the newer. */
struct nearest_correction personal_nearest(const struct personal_model *personal,
                                           const struct sketch *sketch);

size_t personal_bytes(const struct personal_model *personal);

/* personal_load() overwrites *personal, which must be freed even after a failure. */
bool personal_save(const struct personal_model *personal, FILE *out);
bool personal_load(struct personal_model *personal, FILE *in);
#endif
