/* Naive Bayes and the perceptron over one table. docs/learning.md gives the formulas. */
#ifndef MODEL_ENSEMBLE_H
#define MODEL_ENSEMBLE_H
#include "model/changes.h"
#include "model/owners.h"

struct ensemble {
    struct feature_table table;
    uint32_t total[2]; /* of ham and spam, in counting units */
};

struct feature_span {
    const struct feature *items;
    size_t count;
    bool even; /* otherwise earlier features count for more */
};

/* A view's 333rd feature counts half as much as its first. */
static inline float early_emphasis(unsigned rank)
{
    return 1 / (1 + 0.003F * (float)(int)rank);
}

/* A perceptron's input. A pair mostly repeats its words, so it counts for less. */
static inline float plain_input(float emphasis, int is_pair)
{
    return emphasis * (1 - 0.4F * (float)is_pair);
}

/* The part of a step that a feature takes, once it has been in so many messages. If common ones
 * moved freely, the last few examples would shift the score of all mail. */
static inline float damping(float messages)
{
    return 1 / (1 + messages / 100);
}

/* One way of reading the table. */
struct ensemble_reading {
    const struct ensemble *ensemble;
    unsigned owner;                      /* whose private features count */
    int left_out[2];                     /* units of ham and spam: the message's own counts */
    const struct deductions *deductions; /* or NULL */
};

/* Unseen features are summed as a view apart, which dilutes no other and is never learned. */
enum {
    VIEW_UNSEEN = VIEW_COUNT,
    SCORED_VIEWS
};

struct view_sums {
    float emphasis, ratio;         /* for naive Bayes's mean */
    float square, damped, product; /* for the perceptron */
    float known;                   /* the emphasis of features that have been counted */
    float own_ratio, own_product;  /* the parts that come from private features */
    unsigned count;
};

/* Adds to sums[SCORED_VIEWS]. */
void ensemble_sum(const struct ensemble_reading *reading, struct feature_span span,
                  struct view_sums *sums);
void view_sums_add(struct view_sums *sums, const struct view_sums *more);

/* The views together. */
struct joined {
    double bayes, perceptron;
    double own_bayes, own_perceptron; /* their parts that come from private features */
    double known;                     /* the share of the message that the model knows */
    float bayes_scale[SCORED_VIEWS], input_scale[SCORED_VIEWS];
    float reach; /* how far a step of 1 would move the score, given the damping */
};

struct joined ensemble_join(const struct view_sums *sums);
struct joined ensemble_score(const struct ensemble_reading *reading, struct feature_span span);

/* Each feature's part of bayes and perceptron, into shares[span.count]. */
void ensemble_explain(const struct ensemble_reading *reading, struct feature_span span,
                      double *shares);

/* What one example adds. */
struct ensemble_update {
    struct teacher teacher;
    int units;   /* to the counts of its class */
    float step;  /* to the perceptron's score of it */
    bool is_new; /* otherwise it changes only entries that it has taught before */
    const struct feature_table *common; /* features that are nobody's secret */
    struct model_change *change;        /* if set, gets the weights' changes */
};

/* `joined` is the span's score by that reading. False, with nothing changed, without memory. */
bool ensemble_add(struct ensemble *ensemble, const struct ensemble_reading *reading,
                  struct feature_span span, const struct joined *joined,
                  const struct ensemble_update *update);
#endif
