#include "report/neighbours.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/map.h"

/* Once the index is sealed, a term's postings are `holders` in a row, from `first`. */
struct known_term {
    uint64_t id;
    uint32_t number; /* its place in the map */
    uint32_t holders, first;
};

/* One term of one document, as it was added. */
struct cell {
    uint32_t term, document;
    float weight;
};

struct posting {
    uint32_t document;
    float weight;
};

struct neighbours {
    enum weighting weighting;
    size_t documents;
    struct map terms;
    ARRAY_OF(struct cell) cells;
    struct posting *postings;
    double *squared_lengths; /* by document */
    double *products;        /* by document: room for one search */
};

double tf_idf(double count, size_t holders, size_t documents)
{
    return (1 + log(count)) * (1 + log(((double)documents + 1) / ((double)holders + 1)));
}

static double weigh(const struct neighbours *index, float given, size_t holders)
{
    return index->weighting == WEIGHTING_TF_IDF ? tf_idf(given, holders, index->documents) : given;
}

struct neighbours *neighbours_new(enum weighting weighting)
{
    struct neighbours *index = calloc(1, sizeof *index);

    if (index != NULL)
        *index = (struct neighbours){ weighting, .terms = MAP_OF(struct known_term, id) };
    return index;
}

void neighbours_free(struct neighbours *index)
{
    if (index == NULL)
        return;
    map_free(&index->terms);
    array_free(&index->cells);
    free(index->postings);
    free(index->squared_lengths);
    free(index->products);
    free(index);
}

bool neighbours_add(struct neighbours *index, const struct term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct known_term *term = map_put(&index->terms, &terms[i].id);
        if (term == NULL)
            return false;
        if (term->holders++ == 0)
            term->number = (uint32_t)(index->terms.count - 1);
        struct cell cell = { term->number, (uint32_t)index->documents, terms[i].weight };
        array_add(&index->cells, cell);
    }
    index->documents++;
    return !index->cells.failed;
}

bool neighbours_seal(struct neighbours *index)
{
    const struct cell *cells = index->cells.items;
    size_t cell_count = index->cells.count;

    index->postings = calloc(cell_count + 1, sizeof *index->postings);
    index->squared_lengths = calloc(index->documents + 1, sizeof *index->squared_lengths);
    index->products = calloc(index->documents + 1, sizeof *index->products);
    if (index->postings == NULL || index->squared_lengths == NULL || index->products == NULL)
        return false;

    /* Each run is filled from its end, which leaves `first` at its start. */
    uint32_t end = 0;
    for (size_t i = 0; i < index->terms.count; i++) {
        struct known_term *term = map_at(&index->terms, i);
        end += term->holders;
        term->first = end;
    }
    for (size_t i = cell_count; i-- > 0;) {
        struct known_term *term = map_at(&index->terms, cells[i].term);
        float weight = (float)weigh(index, cells[i].weight, term->holders);
        index->postings[--term->first] = (struct posting){ cells[i].document, weight };
        index->squared_lengths[cells[i].document] += (double)weight * weight;
    }
    array_free(&index->cells);
    return true;
}

/* Leaves the query's dot product with each document in index->products. Gives its own length. */
static double multiply(struct neighbours *index, const struct term *terms, size_t count)
{
    double squared_length = 0;

    memset(index->products, 0, index->documents * sizeof *index->products);
    for (size_t i = 0; i < count; i++) {
        const struct known_term *term = map_get(&index->terms, &terms[i].id);
        size_t holders = term != NULL ? term->holders : 0;
        double weight = weigh(index, terms[i].weight, holders);

        squared_length += weight * weight;
        for (size_t j = 0; j < holders; j++) {
            const struct posting *posting = &index->postings[term->first + j];
            index->products[posting->document] += weight * posting->weight;
        }
    }
    return sqrt(squared_length);
}

size_t neighbours_find(struct neighbours *index, const struct term *terms, size_t count,
                       struct neighbour *nearest, size_t wanted)
{
    double length = multiply(index, terms, count);
    size_t found = 0;

    for (size_t document = 0; document < index->documents; document++) {
        if (index->products[document] <= 0)
            continue;
        double lengths = length * sqrt(index->squared_lengths[document]);
        double cosine = fmin(1, index->products[document] / lengths);
        size_t place = found;

        while (place > 0 && nearest[place - 1].cosine < cosine)
            place--;
        if (place == wanted)
            continue;
        if (found < wanted)
            found++;
        memmove(&nearest[place + 1], &nearest[place], (found - 1 - place) * sizeof *nearest);
        nearest[place] = (struct neighbour){ document, cosine };
    }
    return found;
}
