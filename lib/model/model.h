/* The site's model: naive Bayes and a perceptron, learned online, and their calibration. The same
 * calls in the same order give the same model. It reads no clock, and has no lock: const calls
 * may run together, others need it alone. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H
#include <stdio.h>

#include "model/score.h"

/* Raise this when the same examples give another model, or model_save() writes another layout. */
#define MODEL_VERSION 4

struct model;

struct example {
    bool spam;
    float weight;  /* in (0, 1]: how far its label is trusted */
    bool weak;     /* nobody said so; it was inferred */
    bool unbiased; /* imported, not picked for being a mistake, so it may calibrate probabilities */
    int64_t ref;   /* positive; names the message to an example_source */
    struct viewer teacher;
    struct model_change *change; /* if set, gets what it changes, for the caller to free */
};

#define MODEL_STARTER_REHEARSALS 3

/* What an example changed, to take it back with. Plain bytes, saved as they are. */
struct applied_update {
    float step, passage_step, starter_step, private_step;
    float starter_steps[MODEL_STARTER_REHEARSALS]; /* of the starter examples rehearsed after it */
    uint16_t run;                                  /* the last of the passage */
    uint16_t owner, serial, first_starter;
    uint8_t units, spam, kept, starter_count;
};

/* An example_source knows the starter examples by these. */
#define STARTER_REF(index) (-1 - (int64_t)(index))
#define STARTER_INDEX(ref) ((size_t)(-1 - (ref)))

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

/* Gives a new model so many starter examples. False without memory. */
bool model_add_starter(struct model *model, size_t count, const struct example_source *source);

struct model_score model_score(const struct model *model, const struct features *features,
                               struct viewer viewer);

/* The same, but it costs nothing until the model or the viewer changes. */
struct model_score model_score_cached(const struct model *model, struct cached_score *cached,
                                      struct viewer viewer);

/* Each feature's part of `bayes` and `perceptron`, into shares[features->count]. */
void model_explain(const struct model *model, const struct features *features, struct viewer viewer,
                   double *shares);

/* The probability of spam at a score, which rises strictly with it, and the inverse. */
double model_probability(const struct model *model, double score);
double model_score_at(const struct model *model, double probability);

#define MODEL_MAX_REHEARSALS (2 + MODEL_STARTER_REHEARSALS)

/* The earlier examples that learning one of this class may ask its source for. */
size_t model_next_rehearsals(const struct model *model, bool spam,
                             int64_t refs[MODEL_MAX_REHEARSALS]);

/* False only without memory. The model then still scores, but is no longer exact. */
bool model_learn(struct model *model, struct cached_score *cached, const struct example *example,
                 const struct example_source *source, struct applied_update *applied);

/* The score as if those changes had not been made. */
double model_score_without(const struct model *model, const struct features *features,
                           struct viewer viewer, const struct model_change *const *changes,
                           size_t count);

/* Call model_prune() after each example. Past max_features, it drops the least useful features,
 * which is slow; otherwise it does nothing. */
bool model_is_full(const struct model *model);
void model_prune(struct model *model);

/* Takes an example back, approximately: later examples built on it. */
void model_unlearn(struct model *model, const struct features *features,
                   const struct applied_update *applied, const struct example_source *source);

/* What that asks its source for. */
size_t model_past_rehearsals(const struct model *model, const struct applied_update *applied,
                             int64_t refs[MODEL_STARTER_REHEARSALS]);

struct model_size {
    size_t features, bytes;
};

struct model_size model_size(const struct model *model);

/* A loaded model scores and learns exactly as the saved one would. model_load() reads no further
 * than model_save() wrote, and gives NULL for a short or impossible stream. */
bool model_save(const struct model *model, FILE *out);
struct model *model_load(FILE *in);
#endif
