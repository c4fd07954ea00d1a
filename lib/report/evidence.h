/* Ties the parts of a score to the words and names that a person can read. */
#ifndef REPORT_EVIDENCE_H
#define REPORT_EVIDENCE_H
#include <jansson.h>

#include "base/array.h"
#include "filter/query.h"

struct occurrence {
    size_t index; /* of the feature */
    size_t name;  /* an offset into the names */
    enum sample_field field;
    size_t offset, len;
};

/* One message's features, and where each occurred. Start from { 0 }. */
struct evidence {
    const struct sample *sample;
    struct features features;
    double *shares; /* by feature; for the caller to fill */
    ARRAY_OF(struct occurrence) occurrences;
    struct buf names; /* each ends in a NUL */
};

/* False without memory. */
bool evidence_gather(struct evidence *evidence, struct filter *filter, const struct sample *sample);
void evidence_free(struct evidence *evidence);

/* The members "features" and "text" of explain.h. With `discreet`, only those header features are
 * named that cannot name a recipient. */
json_t *evidence_json(const struct evidence *evidence, bool discreet);
#endif
