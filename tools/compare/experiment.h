/* Runs one learner over every topic, and measures it. */
#ifndef COMPARE_EXPERIMENT_H
#define COMPARE_EXPERIMENT_H
#include <jansson.h>

#include "model/measure.h"
#include "tools/compare/learner.h"

/* Sums over topics, from which the micro-averages come. */
struct totals {
    /* Test documents that have a topic, that are given it, and that are given it rightly. */
    double positives, called, right;
    double right_at_break_even;
    double pairs, pairs_wrong; /* of a positive and a negative document of one topic */
};

/* Adds one topic. Its break-even is where as many documents are called positive as are; those
 * tied at that cut count by their share. Sorts the rows. */
void totals_add(struct totals *totals, struct scored *rows, size_t count);

/* An object with "learner", "topics"; "roca_error", "precision", "recall", "f1" and "break_even"
 * in per cent; "train_seconds" (the representation included) and "test_seconds" of processor time;
 * and, from a learner that can describe itself, "rules". */
json_t *experiment_run(const struct corpus *corpus, const struct learner *learner,
                       const struct representation *how);
#endif
