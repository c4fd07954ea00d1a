/* A message's score. Looking its features up is most of the model's work, so the result is kept
 * and used again until the model changes. */
#ifndef MODEL_SCORE_H
#define MODEL_SCORE_H
#include "model/ensemble.h"
#include "model/starter.h"
#include "tokenize/tokenize.h"

/* Whose score it is. */
struct viewer {
    unsigned owner; /* as in owners.h */
    float share;    /* their ham in the model, next to that of whoever has the most */
};

#define VIEWER_NOBODY ((struct viewer){ OWNER_NOBODY, 0 })

/* Positive is spam and 0 is undecided; the perceptron's margin is 1. */
struct model_score {
    double score;             /* the sum of the next five */
    double bayes, perceptron; /* of the whole message */
    double passage;           /* what its worst passage adds */
    double starter;           /* what its likeness to the starter examples takes off */
    double unfamiliar;        /* allows for what the model does not know of it */
    size_t run;               /* the last of that passage, if it adds anything */
};

/* Start from { .features = ... }, and use it with one model only. */
struct cached_score {
    const struct features *features;
    bool made;
    uint64_t version; /* of the model when it was made */
    struct viewer viewer;
    struct model_score score;
    /* For learning. */
    struct joined whole;
    size_t worst_run;     /* the last of the passage that scores highest, or SIZE_MAX */
    double worst_passage; /* that score, before the starter examples */
};

/* What a score is read from. */
struct scorer {
    struct ensemble_reading reading;
    const struct starter *starter;
    double allowance; /* for the private words that would have spoken for a ham */
    double maturity;  /* from 0 to 1: scales the score */
};

/* Fills in the score and what is for learning. */
void score_message(const struct scorer *scorer, struct cached_score *cached);

/* The features of the passage that ends with this run. */
struct feature_span passage_features(const struct features *features, size_t run);

/* Its first run. */
const struct run *passage_start(const struct features *features, size_t run);
#endif
