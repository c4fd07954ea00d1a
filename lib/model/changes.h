/* What an example has changed in the model, so that a score can be taken without it. */
#ifndef MODEL_CHANGES_H
#define MODEL_CHANGES_H
#include "base/array.h"
#include "base/map.h"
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
    float weight, starter_weight;
    int32_t units[2]; /* of ham and of spam */
};

struct deductions {
    struct map by_feature;
    uint32_t units[2]; /* off the counts of all ham and all spam */
};

/* Sums the changes for this message's features. Free `by_feature` afterwards. Without memory, some
 * are missing. */
struct deductions deductions_of(const struct features *features,
                                const struct model_change *const *changes, size_t count);

/* All zeros if there is none. */
struct deduction deduction_for(const struct deductions *deductions, uint64_t hash);
#endif
