/* One user's corrections: reports that keep their label on near-copies of the reported message,
 * whatever the site's model learns later. Start from { 0 }. */
#ifndef LEARN_CORRECTIONS_H
#define LEARN_CORRECTIONS_H
#include <stdio.h>

#include "learn/reports.h"

#define MAX_CORRECTIONS 1000 /* past it, the oldest is let go */

struct corrections {
    struct report *items; /* oldest first */
    size_t count;
};

/* False only without memory. */
bool corrections_add(struct corrections *corrections, const struct report *report);
void corrections_remove(struct corrections *corrections, int64_t entry);

struct nearest_correction {
    double closeness; /* 0 for unrelated mail, rising to 1 for a near-copy */
    bool spam;
    int64_t entry;
};

/* The one that speaks for this message: the most similar, or of two near-copies that are about as
 * similar, the newer. `known` is as for report_applies(). */
struct nearest_correction corrections_nearest(const struct corrections *corrections,
                                              const struct outline *message, bool known);

/* Loading needs `count` as it was saved. Free `items` even after a failure. */
bool corrections_save(const struct corrections *corrections, FILE *out);
bool corrections_load(struct corrections *corrections, FILE *in);
#endif
