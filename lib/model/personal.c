#include "model/personal.h"

#include <math.h>

#include "base/array.h"

/* Colliding features add noise of about sqrt(steps / weights), so the table grows with the steps
 * (Weinberger et al. 2009, "Feature hashing for large scale multitask learning"). */
enum {
    MIN_WEIGHTS = 1024,
    MAX_WEIGHTS = 32768,
    WEIGHTS_PER_STEP = 64,
};

static float *weight_of(const struct personal_model *personal, const struct feature *feature)
{
    return &personal->weights[(feature->hash >> 8) & (personal->weight_count - 1)];
}

/* A sign for each feature makes collisions cancel. Unseen text is ignored. */
static float input_of(const struct feature *feature)
{
    if (feature->flags & FEATURE_UNSEEN)
        return 0;
    return feature->hash >> 63 ? -1 : 1;
}

/* Scales the inputs to length 1. */
static double scale_of(const struct features *features)
{
    size_t seen = 0;
    for (size_t i = 0; i < features->count; i++)
        seen += input_of(&features->items[i]) != 0;
    return seen == 0 ? 0 : 1 / sqrt((double)seen);
}

double personal_score(const struct personal_model *personal, const struct features *features)
{
    if (personal->weight_count == 0)
        return 0;
    double sum = 0;
    for (size_t i = 0; i < features->count; i++)
        sum += *weight_of(personal, &features->items[i]) * input_of(&features->items[i]);
    return sum * scale_of(features);
}

static void move_weights(struct personal_model *personal, const struct features *features,
                         float step)
{
    float change = (float)(step * scale_of(features));
    for (size_t i = 0; i < features->count; i++)
        *weight_of(personal, &features->items[i]) += change * input_of(&features->items[i]);
}

/* Both halves start as copies of the old table, so that no score changes. */
static bool grow(struct personal_model *personal)
{
    size_t old = personal->weight_count, count = old == 0 ? MIN_WEIGHTS : 2 * old;
    float *weights = calloc(count, sizeof *weights);
    if (weights == NULL)
        return false;
    for (size_t i = 0; old > 0 && i < count; i++)
        weights[i] = personal->weights[i % old];
    free(personal->weights);
    personal->weights = weights;
    personal->weight_count = (uint32_t)count;
    return true;
}

bool personal_step(struct personal_model *personal, const struct features *features, float step)
{
    if (personal->weight_count < MAX_WEIGHTS &&
        personal->weight_count <= personal->steps * WEIGHTS_PER_STEP && !grow(personal))
        return false;
    personal->steps++;
    move_weights(personal, features, step);
    return true;
}

void personal_step_back(struct personal_model *personal, const struct features *features,
                        float step)
{
    if (personal->steps > 1) {
        personal->steps--;
        move_weights(personal, features, -step);
        return;
    }
    free(personal->weights);
    personal->weights = NULL;
    personal->weight_count = personal->steps = 0;
}

size_t personal_bytes(const struct personal_model *personal)
{
    return personal->weight_count * sizeof(float);
}

void personal_free(struct personal_model *personal)
{
    free(personal->weights);
    *personal = (struct personal_model){ 0 };
}

bool personal_save(const struct personal_model *personal, FILE *out)
{
    return array_write(personal->weights, sizeof(float), personal->weight_count, out);
}

bool personal_load(struct personal_model *personal, FILE *in)
{
    size_t count = personal->weight_count;
    personal->weights = count > MAX_WEIGHTS ? NULL : array_read(sizeof(float), count, in);
    return count == 0 || personal->weights != NULL;
}
