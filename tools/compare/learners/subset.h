/* A set of training documents that the tree and the rule learner narrow down word by word. */
#ifndef COMPARE_LEARNERS_SUBSET_H
#define COMPARE_LEARNERS_SUBSET_H
#include "tools/compare/learner.h"

struct subset {
    const struct matrix *vectors;
    const bool *labels;
    size_t *members; /* a part of the array that subset_all() made */
    size_t count;
};

/* The caller frees its members. */
struct subset subset_all(const struct matrix *vectors, const bool *labels);

struct class_counts subset_classes(const struct subset *subset);

/* Moves the members that have the column out of *subset, and returns them. */
struct subset subset_split(struct subset *subset, size_t column);

/* What it is worth to split `all` by a word that `with` of them have. */
typedef double split_worth_fn(struct class_counts with, struct class_counts all);

/* Finds the positive members' word of the highest worth above 0; of equals, the first column. */
bool subset_best_column(const struct subset *subset, split_worth_fn *worth, size_t *column);
#endif
