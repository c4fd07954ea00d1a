/* What an example has changed in the model, so that a score can be taken without it. */
#ifndef MODEL_CHANGES_H
#define MODEL_CHANGES_H
#include "base/array.h"
#include "tokenize/features.h"

struct weight_change {
    uint32_t hash; /* the lower half of the feature's */
    float weight;
};

/* Of one example. Start from { 0 }. */
struct model_change {
    ARRAY_OF(struct weight_change) weights;
    uint32_t units;        /* that were added to the counts */
    uint32_t counted;      /* the first so many weights are of the features that were counted */
    uint32_t from_starter; /* from here on they are the starter perceptron's */
    uint32_t spam;         /* the class that was counted */
};

/* What to take off one feature's entries before scoring. */
struct deduction {
    uint32_t hash;
    bool taken; /* false in a free slot */
    float weight, starter_weight;
    int32_t units[2]; /* of ham and of spam */
};

struct deductions {
    struct deduction *slots; /* probed linearly */
    size_t mask;             /* their number less one */
    uint32_t units[2];       /* off the counts of all ham and all spam */
};

/* Sums the changes for this message's features. Free `slots` afterwards. False without memory. */
bool deductions_make(struct deductions *all, const struct features *features,
                     const struct model_change *const *changes, size_t count);

/* The feature's, or the free slot, all zeros, that it would take. */
static inline struct deduction *deduction_for(const struct deductions *all, uint64_t hash)
{
    size_t at = hash & all->mask;
    while (all->slots[at].taken && all->slots[at].hash != (uint32_t)hash)
        at = (at + 1) & all->mask;
    return &all->slots[at];
}
#endif
