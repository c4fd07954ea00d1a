/* Latent semantic analysis. */
#ifndef COMPARE_LSA_H
#define COMPARE_LSA_H
#include "tools/compare/corpus.h"

#define LSA_MAX_DIMENSIONS 1000

/* Replaces both parts by their coordinates along the training part's first right singular vectors:
 * `dimensions` of them, or as many as it can have. */
void lsa_reduce(struct matrix vectors[PARTS], size_t dimensions);
#endif
