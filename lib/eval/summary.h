/* The figures of a simulation, as JSON. What cannot be measured is null. */
#ifndef EVAL_SUMMARY_H
#define EVAL_SUMMARY_H
#include <jansson.h>

#include "base/buf.h"
#include "eval/simulation.h"
#include "model/measure.h"

/* Verdicts and probabilities are measured after this many messages have been delivered. */
#define SUMMARY_WARM_UP 500

/* Percentages, but for "calibration_error". The first `warm_up` results count for ranking only.
 * NULL without memory. */
json_t *summary_make(const struct simulated *results, size_t count, size_t warm_up);

/* {"value", "low", "high"}, or NULL without memory. */
json_t *summary_estimate(double value, struct interval interval);

/* The same for hits / count, times `scale`. */
json_t *summary_rate(size_t hits, size_t count, double scale);

/* Each result's label and the ensemble's score. The caller frees them. NULL without memory. */
struct scored *summary_scores(const struct simulated *results, size_t count);

/* Appends an SVG document with the ROC and learning curves. The rows are in the order judged. False
 * without both classes or memory. */
bool curves_draw(struct buf *svg, const struct scored *rows, size_t count);
#endif
