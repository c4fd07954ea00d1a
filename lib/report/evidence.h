/* Ties the parts of a score to the words and names that a person can read. */
#ifndef REPORT_EVIDENCE_H
#define REPORT_EVIDENCE_H
#include <jansson.h>

#include "filter/query.h"

/* One message's features, and where each occurred. Start from { 0 }. */
struct evidence {
    const struct sample *sample;
    const struct features *features;
    double *shares;         /* by feature; for the caller to fill */
    struct buf occurrences; /* of struct occurrence */
    struct buf names;       /* each ends in a NUL */
};

/* Tokenizes into the workspace's features, which must then stay as they are. False without
 * memory. */
bool evidence_gather(struct evidence *evidence, struct workspace *workspace,
                     const struct sample *sample);
void evidence_free(struct evidence *evidence);

/* The members "features" and "text" of explain.h. With `discreet`, only those header features are
 * named that cannot name a recipient. */
json_t *evidence_json(const struct evidence *evidence, bool discreet);
#endif
