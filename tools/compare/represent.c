#include "tools/compare/represent.h"

#include <stdlib.h>

struct ranked {
    double value;
    size_t column;
};

static int best_first(const void *a, const void *b)
{
    const struct ranked *first = a, *second = b;
    if (first->value != second->value)
        return first->value > second->value ? -1 : 1;
    return first->column < second->column ? -1 : 1;
}

static void rank_for_topic(const struct matrix *holders, const bool *has, enum criterion by,
                           struct ranked *ranked)
{
    struct class_counts all = { 0 };
    for (size_t i = 0; i < holders->columns; i++)
        ++*(has[i] ? &all.positive : &all.negative);
    for (size_t column = 0; column < holders->count; column++) {
        struct class_counts with = { 0 };
        for (size_t i = 0; i < holders->rows[column].count; i++)
            ++*(has[holders->rows[column].terms[i].id] ? &with.positive : &with.negative);
        double value = ranking_value(by, with, all);
        if (value > ranked[column].value)
            ranked[column].value = value;
    }
}

static bool *select_columns(const struct corpus *corpus, const struct matrix *holders,
                            const struct representation *how)
{
    bool *kept = allocate(holders->count, sizeof *kept);
    struct ranked *ranked = allocate(holders->count, sizeof *ranked);
    for (size_t i = 0; i < holders->count; i++)
        ranked[i].column = i;
    if (how->keep > 0) {
        for (size_t i = 0; i < corpus->topic_count; i++)
            rank_for_topic(holders, corpus->topics[i].has[TRAIN], how->by, ranked);
        qsort(ranked, holders->count, sizeof *ranked, best_first);
    }
    for (size_t i = 0; i < holders->count; i++)
        kept[ranked[i].column] = how->keep == 0 || i < how->keep;
    free(ranked);
    return kept;
}

static struct row weigh(const struct row *counts, const struct matrix *holders, const bool *kept,
                        enum weights weights)
{
    struct row row = { allocate(counts->count, sizeof(struct term)), 0 };
    for (size_t i = 0; i < counts->count; i++) {
        struct term term = counts->terms[i];
        if (weights == WEIGHTS_BINARY)
            term.weight = 1;
        else if (weights == WEIGHTS_TF_IDF)
            term.weight =
                (float)tf_idf(term.weight, holders->rows[term.id].count, holders->columns);
        if (kept[term.id])
            row.terms[row.count++] = term;
    }
    return row;
}

static void normalise_if(bool wanted, struct matrix vectors[PARTS])
{
    for (enum part part = TRAIN; wanted && part < PARTS; part++)
        matrix_normalise(&vectors[part]);
}

void represent(const struct corpus *corpus, const struct representation *how,
               struct matrix vectors[PARTS])
{
    struct matrix holders = matrix_transpose(&corpus->counts[TRAIN]);
    bool *kept = select_columns(corpus, &holders, how);
    for (enum part part = TRAIN; part < PARTS; part++) {
        const struct matrix *counts = &corpus->counts[part];
        vectors[part] = matrix_new(counts->count, counts->columns);
        for (size_t i = 0; i < counts->count; i++)
            vectors[part].rows[i] = weigh(&counts->rows[i], &holders, kept, how->weights);
    }
    free(kept);
    matrix_free(&holders);

    normalise_if(how->normalise, vectors);
    if (how->lsa > 0) {
        lsa_reduce(vectors, how->lsa);
        normalise_if(how->normalise, vectors);
    }
}
