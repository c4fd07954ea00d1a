/* How well a feature tells one class of documents from the rest, from the counts of documents
 * that have it (Yang and Pedersen, 1997). */
#ifndef REPORT_RANKING_H
#define REPORT_RANKING_H
#include <stdbool.h>
#include <stdint.h>

enum criterion {
    RANKING_CHI2,      /* Pearson's chi-square of the two-by-two table */
    RANKING_GAIN,      /* information gain, in bits */
    RANKING_MI,        /* pointwise mutual information with the class it leans to, in bits */
    RANKING_FREQUENCY, /* the number of documents that have it */
    RANKING_COUNT
};

/* "chi2", "gain", "mi" and "frequency". */
extern const char *const ranking_names[RANKING_COUNT];

/* Numbers of documents in the class and outside it. */
struct class_counts {
    uint32_t positive, negative;
};

/* Higher tells more. `with` counts the documents that have the feature, out of `all`. Mutual
 * information adds half a document to each cell, or every feature of one class would tie. */
double ranking_value(enum criterion by, struct class_counts with, struct class_counts all);

/* Whether a larger share of the class has the feature than of the rest. */
bool ranking_leans_positive(struct class_counts with, struct class_counts all);
#endif
