/* The job that turns scans which nobody labelled into weak feedback: filter_infer_labels().
 * policy/inference.h says which. */
#ifndef FILTER_INFERENCE_H
#define FILTER_INFERENCE_H
#include "filter/filter.h"

enum inference_pass {
    PASS_FRESH,      /* spam that is known on arrival */
    PASS_UNREPORTED, /* a young site's first ham */
    PASS_SILENCE,    /* verdicts that have stood for the grace period */
    PASS_COUNT
};

/* How far the job has got. Only the thread that runs it uses this. */
struct inference_progress {
    int64_t until[PASS_COUNT]; /* scans before this time have had their chance to teach */
    int64_t scanned;           /* the number of scans at the last run for a young site */
};

/* Whether the site is young, and has had so much mail since the last run that it should not wait
 * for its hour. */
bool inference_is_urgent(struct filter *filter);
#endif
