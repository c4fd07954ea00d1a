#include "model/sketch.h"

#include <string.h>

/* With fewer words and pairs than this, a message is known by all its features. */
#define MIN_TEXT_FEATURES 10

static bool is_text(const struct feature *feature)
{
    return (feature->flags & (FEATURE_WORD | FEATURE_PAIR)) && !(feature->flags & FEATURE_DIGITS);
}

void sketch_make(struct sketch *sketch, const struct features *features)
{
    size_t text = 0;
    for (size_t i = 0; i < features->count; i++)
        text += is_text(&features->items[i]);

    uint64_t least[SKETCH_BINS];
    memset(least, 0xff, sizeof least);
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        uint64_t *bin = &least[feature->hash % SKETCH_BINS];
        /* Without a branch, which would go either way at random. */
        uint64_t ignored = !is_text(feature) & (text >= MIN_TEXT_FEATURES);
        uint64_t hash = feature->hash | -ignored;
        *bin = hash < *bin ? hash : *bin;
    }
    for (size_t i = 0; i < SKETCH_BINS; i++)
        sketch->bins[i] = least[i] == UINT64_MAX ? 0 : (uint8_t)(1 + least[i] / SKETCH_BINS % 255);
}

double sketch_similarity(const struct sketch *a, const struct sketch *b)
{
    /* Byte-wide counters let the compiler compare sixteen bins at once. */
    uint8_t equal = 0, empty = 0;
    for (size_t i = 0; i < SKETCH_BINS; i++) {
        equal += a->bins[i] == b->bins[i];
        empty += (a->bins[i] | b->bins[i]) == 0;
    }
    return empty == SKETCH_BINS ? 0 : (double)(equal - empty) / (SKETCH_BINS - empty);
}
