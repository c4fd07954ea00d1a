/* The model's inside, for model.c and training.c. */
#ifndef MODEL_INTERNAL_H
#define MODEL_INTERNAL_H
#include "model/calibration.h"
#include "model/ensemble.h"
#include "model/starter.h"

#define MAX_KEPT 4096 /* of each class; divides the range of a serial number */
#define MAX_RUN 1000000

/* An earlier example that can be rehearsed. */
struct kept_example {
    int64_t ref;
    float step; /* from rehearsals */
    uint16_t serial, owner;
    uint8_t units;
    uint8_t strength; /* in 255ths; 0 for an empty place */
    uint8_t unused[6];
};

/* Plain bytes without padding, saved as they are. */
struct training_state {
    uint64_t max_features;
    uint64_t kept_count[2], rehearsed[2];
    uint64_t starter_count, starter_rehearsed;
    struct kept_example kept[2][MAX_KEPT];
    struct calibration calibration;
    float noise; /* the share of wrong labels among unbiased examples */
    uint32_t noise_examples;
    int32_t run;        /* examples of one class in a row; negative for ham */
    float private_part; /* the mean of what private features add to the score of a hard example */
    uint32_t hard_examples;
};

struct model {
    struct ensemble ensemble;
    struct starter starter;
    struct training_state training;
    uint64_t version; /* rises whenever a score may have changed */
};

void training_start(struct training_state *training);

/* Messages counted of the rarer class. */
double experience(const struct model *model);
#endif
