#include "model/changes.h"

struct deductions deductions_of(const struct features *features,
                                const struct model_change *const *changes, size_t count)
{
    struct deductions all = { MAP_OF(struct deduction, hash), { 0 } };
    for (size_t i = 0; i < features->count; i++)
        map_put(&all.by_feature, &(uint32_t){ (uint32_t)features->items[i].hash });
    for (size_t i = 0; i < features->run_features.count; i++)
        map_put(&all.by_feature, &(uint32_t){ (uint32_t)features->run_features.items[i].hash });
    for (size_t i = 0; i < count; i++) {
        const struct model_change *change = changes[i];
        all.units[change->spam] += change->units;
        for (size_t k = 0; k < change->weights.count; k++) {
            const struct weight_change *one = &change->weights.items[k];
            struct deduction *sum = map_get(&all.by_feature, &one->hash);
            if (sum == NULL)
                continue;
            *(k < change->from_starter ? &sum->weight : &sum->starter_weight) += one->weight;
            sum->units[change->spam] += k < change->counted ? (int32_t)change->units : 0;
        }
    }
    return all;
}

struct deduction deduction_for(const struct deductions *deductions, uint64_t hash)
{
    const struct deduction *found = map_get(&deductions->by_feature, &(uint32_t){ (uint32_t)hash });
    return found != NULL ? *found : (struct deduction){ 0 };
}
