/* A message's score. Looking its features up is most of the model's work, so the result is kept
 * and used again until the model changes. */
#ifndef MODEL_SCORE_H
#define MODEL_SCORE_H
#include "tokenize/tokenize.h"

/* Positive is spam and 0 is undecided; the perceptron's margin is 1. */
struct model_score {
    double score; /* the sum of the two */
    double bayes, perceptron;
};

/* What one message adds to the model. */
struct model_update {
    bool spam;
    int units;  /* to the counts of its class */
    float step; /* to the perceptron's score of it */
};

/* What to take off one feature's entry before scoring. */
struct deduction {
    float weight;
    int32_t spam_units;
};

/* Unseen features are scored as a view apart, which dilutes no other and is never learned. */
enum {
    VIEW_UNSEEN = VIEW_COUNT,
    SCORED_VIEWS
};

/* Start from { .features = ... }, and use it with one model only. */
struct cached_score {
    const struct features *features;
    bool made;
    uint64_t version; /* of the model when it was made */
    struct model_score score;
    struct model_update own; /* counts that are left out, as if it had not been learned */
    const struct deduction *deductions; /* by feature, or NULL */
    uint32_t deducted_units;            /* from the count of all spam */
    float bayes_scale[SCORED_VIEWS], input_scale[SCORED_VIEWS];
};
#endif
