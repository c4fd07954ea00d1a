/* Turns scores into probabilities: logistic regression, fitted one example at a time. */
#ifndef MODEL_CALIBRATION_H
#define MODEL_CALIBRATION_H
#include <stdbool.h>

/* Plain bytes, saved as they are. */
struct calibration {
    float slope, offset;
    float slope_evidence, joint_evidence, offset_evidence; /* the Fisher information so far */
};

struct calibration calibration_default(void);
bool calibration_is_possible(const struct calibration *calibration);

double calibration_probability(const struct calibration *calibration, double score);
double calibration_score_at(const struct calibration *calibration, double probability);

/* A message had this score before it was learned, and is spam with this probability. */
void calibration_learn(struct calibration *calibration, double score, double spam);
#endif
