/* k nearest neighbours, each voting with its cosine, on the index that also serves `why`. */
#include "tools/compare/learner.h"

#define NEIGHBOURS 30

struct search {
    struct neighbours *index;
    /* Of each test document, found once for all topics. Places left over have cosine 0. */
    struct neighbour (*nearest)[NEIGHBOURS];
};

static void *prepare(const struct matrix *vectors)
{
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

static void run(struct task *task)
{
    const struct matrix *vectors = &task->vectors[TEST];
    struct search *search = task->shared;
    task->trained = clock();
    if (search->nearest == NULL) {
        search->nearest = allocate(vectors->count, sizeof *search->nearest);
        for (size_t i = 0; i < vectors->count; i++)
            neighbours_find(search->index, vectors->rows[i].terms, vectors->rows[i].count,
                            search->nearest[i], NEIGHBOURS);
    }
    for (size_t i = 0; i < vectors->count; i++) {
        double votes[2] = { 0 };
        for (size_t j = 0; j < NEIGHBOURS; j++)
            votes[task->labels[search->nearest[i][j].document]] += search->nearest[i][j].cosine;
        task->scores[i] = votes[1] == 0 ? -1 : (votes[1] - votes[0]) / (votes[1] + votes[0]);
    }
}

const struct learner learner_knn = {
    "knn",
    "30 nearest neighbours, weighted by cosine",
    USUAL_TF_IDF,
    .prepare = prepare,
    .finish = finish,

    .run = run,
};
