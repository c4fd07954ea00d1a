/* Enough of a message to know a near-copy by: one with another greeting, date or tracking ids. */
#ifndef MODEL_SKETCH_H
#define MODEL_SKETCH_H
#include "tokenize/tokenize.h"

#define SKETCH_BINS 128

/* Similarities. Unrelated mail shares up to about 0.2 through common words, and more through a
 * mailing list's footer. */
#define SKETCH_UNRELATED 0.47
#define SKETCH_NEAR_COPY 0.6

struct sketch {
    uint8_t bins[SKETCH_BINS]; /* one-permutation MinHash; 0 is an empty bin */
};

void sketch_make(struct sketch *sketch, const struct features *features);

/* The estimated share of words and pairs without digits that both have. */
double sketch_similarity(const struct sketch *a, const struct sketch *b);
#endif
