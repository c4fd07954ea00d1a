/* k nearest neighbours, each voting with its cosine, on the index that also serves `why`. */
#include <stdlib.h>
#include <string.h>

#include "tools/compare/learner.h"
#include "tools/compare/memory.h"

#define NEIGHBOURS 30

struct search {
    struct neighbours *index;
    /* Of each test document, found once for all topics. Places left over have cosine 0. */
    struct neighbour (*nearest)[NEIGHBOURS];
};

static void *prepare(const struct documents *documents)
{
    const struct matrix *vectors = &documents->vectors[TRAIN];
    struct search *search = allocate(1, sizeof *search);
    need_memory((search->index = neighbours_new(WEIGHTING_AS_GIVEN)) != NULL);
    for (size_t i = 0; i < vectors->count; i++)
        need_memory(neighbours_add(search->index, vectors->rows[i].terms, vectors->rows[i].count));
    need_memory(neighbours_seal(search->index));
    return search;
}

static void finish(void *shared)
{
    struct search *search = shared;
    neighbours_free(search->index);
    free(search->nearest);
    free(search);
}

static void *train(const struct documents *documents, void *shared, const bool *labels)
{
    size_t count = documents->vectors[TRAIN].count;
    (void)shared;
    return memcpy(allocate(count, sizeof *labels), labels, count * sizeof *labels);
}

static void test(const struct documents *documents, void *shared, const void *model, double *scores)
{
    const struct matrix *vectors = &documents->vectors[TEST];
    const bool *labels = model;
    struct search *search = shared;
    if (search->nearest == NULL) {
        search->nearest = allocate(vectors->count, sizeof *search->nearest);
        for (size_t i = 0; i < vectors->count; i++)
            neighbours_find(search->index, vectors->rows[i].terms, vectors->rows[i].count,
                            search->nearest[i], NEIGHBOURS);
    }
    for (size_t i = 0; i < vectors->count; i++) {
        double votes[2] = { 0 };
        for (size_t j = 0; j < NEIGHBOURS; j++)
            votes[labels[search->nearest[i][j].document]] += search->nearest[i][j].cosine;
        scores[i] = votes[1] == 0 ? -1 : (votes[1] - votes[0]) / (votes[1] + votes[0]);
    }
}

const struct learner learner_knn = {
    "knn",
    "30 nearest neighbours, weighted by cosine",
    USUAL_TF_IDF,
    .prepare = prepare,
    .finish = finish,
    .train = train,
    .test = test,
    .discard = free,
};
