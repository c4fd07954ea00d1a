/* One key names the sender. The others are bands of a MinHash of the word pairs: two messages that
 * share the part J of their pairs have a band in common with the probability 1 - (1 - J^3)^6, which
 * is 0.997 at 0.85 and 0.77 at 0.6. The sketch of model/sketch.h will not do for this, since it has
 * single words too, which unrelated mail shares often enough to fill a band. */
#include "learn/likeness.h"

#define BANDS (LIKENESS_KEYS - 1)
#define BAND_BINS 3

static bool is_plain_pair(const struct feature *feature)
{
    return (feature->flags & (FEATURE_PAIR | FEATURE_DIGITS)) == FEATURE_PAIR;
}

/* The hashes are keyed, so XOR mixes them well enough. The top bits of a maximum vary little. */
static uint32_t fold_bins(const uint64_t bins[BAND_BINS])
{
    uint64_t key = 0;
    for (size_t i = 0; i < BAND_BINS; i++)
        key ^= bins[i];
    return (uint32_t)(key >> 16);
}

struct likeness likeness_of(const struct features *features)
{
    uint64_t greatest[BANDS][BAND_BINS] = { 0 };
    size_t pairs = 0;
    for (size_t i = 0; i < features->count; i++)
        pairs += is_plain_pair(&features->items[i]);
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        /* A message with hardly any text is known by its links and parts. */
        if (pairs >= BANDS ? !is_plain_pair(feature) : feature->view != VIEW_BODY)
            continue;
        uint64_t *bin = &greatest[feature->hash % BANDS][feature->hash / BANDS % BAND_BINS];
        *bin = feature->hash > *bin ? feature->hash : *bin;
    }
    struct likeness likeness = { { [LIKENESS_SENDER] = (uint32_t)features->sender.key.who } };
    for (size_t band = 0; band < BANDS; band++)
        likeness.keys[1 + band] = fold_bins(greatest[band]);
    return likeness;
}
