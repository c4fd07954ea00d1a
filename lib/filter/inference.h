/* The job that turns scans which nobody labelled into weak feedback: filter_infer_labels().
 * policy/inference.h says which. */
#ifndef FILTER_INFERENCE_H
#define FILTER_INFERENCE_H
#include "filter/filter.h"

/* Whether the site is young, and has had so much mail since the last run that it should not wait
 * for its hour. */
bool inference_is_urgent(struct filter *filter);
#endif
