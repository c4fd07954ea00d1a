#include "model/changes.h"

static void make_slots_for(struct deductions *all, const struct feature *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *deduction_for(all, items[i].hash) =
            (struct deduction){ (uint32_t)items[i].hash, .taken = true };
}

bool deductions_make(struct deductions *all, const struct features *features,
                     const struct model_change *const *changes, size_t count)
{
    size_t capacity = 1;
    while (capacity <= 3 * (features->count + features->run_features.count) / 2)
        capacity *= 2;
    *all = (struct deductions){ calloc(capacity, sizeof *all->slots), .mask = capacity - 1 };
    if (all->slots == NULL)
        return false;
    make_slots_for(all, features->items, features->count);
    make_slots_for(all, features->run_features.items, features->run_features.count);
    for (size_t i = 0; i < count; i++) {
        const struct model_change *change = changes[i];
        all->units[change->spam] += change->units;
        for (size_t k = 0; k < change->weights.count; k++) {
            const struct weight_change *one = &change->weights.items[k];
            struct deduction *sum = deduction_for(all, one->hash);
            if (!sum->taken)
                continue;
            *(k < change->from_starter ? &sum->weight : &sum->starter_weight) += one->weight;
            sum->units[change->spam] += k < change->counted ? (int32_t)change->units : 0;
        }
    }
    return true;
}
