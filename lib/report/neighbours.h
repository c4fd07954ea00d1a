/* Nearest neighbours by cosine among sparse vectors, over an inverted index. Add the documents,
 * seal the index, then search it, on one thread at a time. */
#ifndef REPORT_NEIGHBOURS_H
#define REPORT_NEIGHBOURS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A vector is an array of terms, in any order, each id once. */
struct term {
    uint64_t id;
    float weight;
};

enum weighting {
    WEIGHTING_AS_GIVEN,
    WEIGHTING_TF_IDF, /* weights are counts, and become tf_idf() over the indexed documents */
};

/* (1 + ln count) (1 + ln((documents + 1) / (holders + 1))), for a term that occurs `count` times
 * here and in `holders` of the documents. */
double tf_idf(double count, size_t holders, size_t documents);

struct neighbours;

/* These three fail only without memory, after which the index can only be freed. Documents are
 * numbered from 0 as they are added. */
struct neighbours *neighbours_new(enum weighting weighting);
bool neighbours_add(struct neighbours *index, const struct term *terms, size_t count);
bool neighbours_seal(struct neighbours *index);

void neighbours_free(struct neighbours *index);

struct neighbour {
    size_t document;
    double cosine;
};

/* Fills in up to `wanted` documents whose cosine is positive, and says how many. The nearest comes
 * first, and of equals the one that was added first. */
size_t neighbours_find(struct neighbours *index, const struct term *terms, size_t count,
                       struct neighbour *nearest, size_t wanted);
#endif
