/* From counts to the vectors that a learner gets. Only the training part decides how. */
#ifndef COMPARE_REPRESENT_H
#define COMPARE_REPRESENT_H
#include "report/ranking.h"
#include "tools/compare/corpus.h"

enum weights {
    WEIGHTS_BINARY,
    WEIGHTS_TF,
    WEIGHTS_TF_IDF,
    WEIGHTS_COUNT
};

struct representation {
    enum weights weights;
    bool normalise;
    size_t keep; /* the best features, each by its best topic; 0 for all */
    enum criterion by;
    size_t lsa; /* dimensions; 0 for none */
};

/* Without LSA, the columns stay those of the corpus. */
void represent(const struct corpus *corpus, const struct representation *how,
               struct matrix vectors[PARTS]);

#define LSA_MAX_DIMENSIONS 1000

/* Latent semantic analysis. Replaces both parts by their coordinates along the training part's
 * first right singular vectors: `dimensions` of them, or as many as it can have. */
void lsa_reduce(struct matrix vectors[PARTS], size_t dimensions);
#endif
