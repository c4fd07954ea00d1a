#include "model/calibration.h"

#include <math.h>

#define DEFAULT_SLOPE 6.5F

/* The defaults weigh about as much as 500 examples, and examples fade over about 10,000. */
#define SLOPE_PRIOR 1.0
#define OFFSET_PRIOR 8.0
#define RETENTION 0.9999

/* However lopsided an import is, it cannot move the thresholds further. An import is mostly
 * repeats, which would justify a boldness that mail of a new kind does not. */
#define MIN_SLOPE 3.0
#define MAX_SLOPE 7.0
#define MIN_OFFSET (-1.5)
#define MAX_OFFSET 0.4

struct calibration calibration_default(void)
{
    return (struct calibration){ .slope = DEFAULT_SLOPE };
}

bool calibration_is_possible(const struct calibration *calibration)
{
    const struct calibration *c = calibration;
    return c->slope >= MIN_SLOPE && c->slope <= MAX_SLOPE && c->offset >= MIN_OFFSET &&
           c->offset <= MAX_OFFSET && c->slope_evidence >= 0 && c->offset_evidence >= 0 &&
           isfinite(c->slope_evidence + c->joint_evidence + c->offset_evidence);
}

double calibration_probability(const struct calibration *calibration, double score)
{
    return 1 / (1 + exp(-(calibration->slope * score + calibration->offset)));
}

double calibration_score_at(const struct calibration *calibration, double probability)
{
    return (log(probability / (1 - probability)) - calibration->offset) / calibration->slope;
}

/* One Newton step. */
void calibration_learn(struct calibration *calibration, double score, double spam)
{
    struct calibration *c = calibration;
    double probability = calibration_probability(c, score);
    double variance = probability * (1 - probability), surprise = spam - probability;
    c->slope_evidence = (float)(c->slope_evidence * RETENTION + variance * score * score);
    c->joint_evidence = (float)(c->joint_evidence * RETENTION + variance * score);
    c->offset_evidence = (float)(c->offset_evidence * RETENTION + variance);

    double on_slope = c->slope_evidence + SLOPE_PRIOR, joint = c->joint_evidence;
    double on_offset = c->offset_evidence + OFFSET_PRIOR;
    double gain = surprise / (on_slope * on_offset - joint * joint);
    double slope = c->slope + gain * (on_offset * score - joint);
    double offset = c->offset + gain * (on_slope - joint * score);
    c->slope = (float)fmin(fmax(slope, MIN_SLOPE), MAX_SLOPE);
    c->offset = (float)fmin(fmax(offset, MIN_OFFSET), MAX_OFFSET);
}
