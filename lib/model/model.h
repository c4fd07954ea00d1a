/* The site's model: naive Bayes and a perceptron, learned online, and their calibration. The same
 * calls in the same order give the same model. It reads no clock, and has no lock: const calls
 * may run together, others need it alone. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H
#include <stdio.h>

#include "model/score.h"

/* Raise this when the same examples give another model, or model_save() writes another layout. */
#define MODEL_VERSION 1

struct model;

struct example {
    bool spam;
    float weight;  /* in (0, 1]: how far its label is trusted */
    bool weak;     /* nobody said so; it was inferred from silence */
    bool unbiased; /* not picked for being a mistake, so it may calibrate probabilities */
    int64_t ref;   /* names the message to an example_source */
};

/* What an example changed, to take it back with. Plain bytes, saved as they are. */
struct applied_update {
    float step;
    uint32_t flags;
};

/* Gives the features of an earlier example again, valid until the next call, or NULL if that
 * example no longer stands. */
struct example_source {
    const struct features *(*features)(void *context, int64_t ref);
    void *context;
};

/* Both give NULL without memory. */
struct model *model_new(size_t max_features);
struct model *model_copy(const struct model *model);
void model_free(struct model *model);

struct model_score model_score(const struct model *model, const struct features *features);

/* The same, but it costs nothing until the model changes. */
struct model_score model_score_cached(const struct model *model, struct cached_score *cached);

/* Each feature's part of the score, into shares[features->count]. */
void model_explain(const struct model *model, const struct features *features, double *shares);

/* The probability of spam at a score, which rises strictly with it, and the inverse. */
double model_probability(const struct model *model, double score);
double model_score_at(const struct model *model, double probability);

#define MODEL_MAX_REHEARSALS 2

/* The earlier examples that learning one of this class may ask its source for. */
size_t model_next_rehearsals(const struct model *model, bool spam,
                             int64_t refs[MODEL_MAX_REHEARSALS]);

/* False only without memory. The model then still scores, but is no longer exact. */
bool model_learn(struct model *model, struct cached_score *cached, const struct example *example,
                 const struct example_source *source, struct applied_update *applied);

/* What learning one spam example changed in the entries of its own features. */
struct model_change {
    uint32_t units, count;
    struct weight_change {
        uint32_t hash; /* the lower half of the feature's */
        float weight;
    } * weights; /* for the caller to free */
};

/* Call these around model_learn(). The first fails only without memory. */
bool model_change_begin(const struct model *model, const struct features *features,
                        struct model_change *change);
void model_change_end(const struct model *model, const struct features *features,
                      const struct applied_update *applied, struct model_change *change);

/* The score as if those changes had not been made. */
double model_score_without(const struct model *model, const struct features *features,
                           const struct model_change *const *changes, size_t count);

/* Call model_prune() after each example. Past max_features, it drops the least useful features,
 * which is slow; otherwise it does nothing. */
bool model_is_full(const struct model *model);
void model_prune(struct model *model);

/* Takes an example back, approximately: later examples built on it. */
void model_unlearn(struct model *model, const struct features *features,
                   const struct applied_update *applied);

struct model_size {
    size_t features, bytes;
};

struct model_size model_size(const struct model *model);

/* A loaded model scores and learns exactly as the saved one would. model_load() reads no further
 * than model_save() wrote, and gives NULL for a short or impossible stream. */
bool model_save(const struct model *model, FILE *out);
struct model *model_load(FILE *in);
#endif
