#include "model/starter.h"

#include <math.h>

#define MIN_EXAMPLES 2 /* that have a feature; it would learn a rarer one's example by heart */
#define FETCH_AHEAD 12 /* features */
#define MAX_SPAMS 2000 /* counted for a feature, so that its weight never freezes */

bool starter_note_example(struct starter *starter, const struct features *features)
{
    if (!feature_table_reserve(&starter->table, features->count))
        return false;
    for (size_t i = 0; i < features->count; i++)
        feature_table_put(&starter->table, features->items[i].hash)->count[false]++;
    return true;
}

bool starter_choose_features(struct starter *starter)
{
    struct feature_table chosen = { 0 };
    size_t count = 0;
    for (size_t i = 0; i < starter->table.capacity; i++)
        count += starter->table.slots[i].count[false] >= MIN_EXAMPLES;
    /* With room to spare, since most look-ups are for features that it lacks. */
    if (!feature_table_reserve(&chosen, 2 * count))
        return false;
    for (size_t i = 0; i < starter->table.capacity; i++) {
        const struct table_entry *entry = &starter->table.slots[i];
        if (entry->count[false] >= MIN_EXAMPLES)
            *feature_table_put(&chosen, entry->tag) = *entry;
    }
    feature_table_free(&starter->table);
    starter->table = chosen;
    return true;
}

/* Before it is scaled. `rank` counts the features so far, by view. */
static inline float input_of(const struct feature *feature, bool even, unsigned *rank)
{
    if (feature->flags & FEATURE_UNSEEN)
        return 0;
    return plain_input(early_emphasis(even ? 0 : rank[feature->view]++),
                       (feature->flags & FEATURE_PAIR) != 0);
}

double starter_score(const struct starter *starter, const struct feature_span *spans, size_t count,
                     const struct deductions *deductions)
{
    float product = 0, square = 0;
    for (const struct feature_span *span = spans; starter->table.count > 0 && count-- > 0; span++) {
        unsigned rank[VIEW_COUNT] = { 0 };
        for (size_t i = 0; i < span->count; i++) {
            const struct feature *feature = &span->items[i];
            if (i + FETCH_AHEAD < span->count)
                feature_table_prefetch(&starter->table, feature[FETCH_AHEAD].hash);
            float input = input_of(feature, span->even, rank);
            float weight = feature_table_find(&starter->table, feature->hash)->weight;
            if (deductions != NULL)
                weight -= deduction_for(deductions, feature->hash)->starter_weight;
            product += input * weight;
            square += input * input;
        }
    }
    return square > 0 ? product / sqrtf(square) : 0;
}

void starter_step(struct starter *starter, struct feature_span span, float step, int spams,
                  struct model_change *change)
{
    unsigned rank[VIEW_COUNT] = { 0 }, again[VIEW_COUNT] = { 0 };
    float square = 0;
    if (starter->table.count == 0)
        return;
    for (size_t i = 0; step != 0 && i < span.count; i++) {
        float input = input_of(&span.items[i], span.even, rank);
        square += input * input;
    }
    float scale = square > 0 ? step / sqrtf(square) : 0;
    for (size_t i = 0; i < span.count; i++) {
        if (i + FETCH_AHEAD < span.count)
            feature_table_prefetch(&starter->table, span.items[i + FETCH_AHEAD].hash);
        float input = input_of(&span.items[i], span.even, again);
        struct table_entry *entry = feature_table_find(&starter->table, span.items[i].hash);
        if (entry->tag == 0 || input == 0)
            continue;
        entry->count[true] += spams > 0 && entry->count[true] < MAX_SPAMS;
        float moved = scale * input * damping((float)(entry->count[false] + entry->count[true]));
        entry->count[true] -= spams < 0 && entry->count[true] > 0;
        entry->weight += moved;
        if (change != NULL && moved != 0)
            array_add(&change->weights,
                      (struct weight_change){ (uint32_t)span.items[i].hash, moved });
    }
}
