/* Finds the labelled messages whose words are most like a sample's. */
#ifndef REPORT_SIMILAR_H
#define REPORT_SIMILAR_H
#include <jansson.h>

#include "filter/query.h"

#define SIMILAR_MIN_COSINE 0.1 /* below it, messages share only everyday words */

/* The "similar" of explain.h, among one user's labels or with NULL everyone's. */
json_t *similar_json(struct filter *filter, const char *user, const struct sample *sample,
                     struct error *err);
#endif
