#include "model/personal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Colliding features add noise of about sqrt(steps / weights), so the table grows with the steps
 * (Weinberger et al. 2009, "Feature hashing for large scale multitask learning"). */
enum {
    MIN_WEIGHTS = 1024,
    MAX_WEIGHTS = 32768,
    WEIGHTS_PER_STEP = 64,
};

#define NEWER_WINS_WITHIN 0.15

struct correction {
    struct sketch sketch;
    int64_t ref;
    int64_t spam;
};

struct nearest_correction personal_nearest(const struct personal_model *personal,
                                           const struct sketch *sketch)
{
    struct nearest_correction nearest = { 0 };
    double to_beat = SKETCH_UNRELATED;
    for (size_t i = personal->correction_count; i-- > 0;) {
        const struct correction *correction = &personal->corrections[i];
        /* A copy of wanted mail from another domain is what phishing looks like. */
        if (!correction->spam && correction->sketch.domain != sketch->domain)
            continue;
        double shared = sketch_similarity(&correction->sketch, sketch);
        if (shared <= to_beat)
            continue;
        nearest = (struct nearest_correction){ fmin(1, (shared - SKETCH_UNRELATED) /
                                                           (SKETCH_NEAR_COPY - SKETCH_UNRELATED)),
                                               correction->spam != 0, correction->ref };
        to_beat = shared < SKETCH_NEAR_COPY ? shared : shared + NEWER_WINS_WITHIN;
    }
    return nearest;
}

static void remove_correction(struct personal_model *personal, size_t at)
{
    personal->correction_count--;
    memmove(&personal->corrections[at], &personal->corrections[at + 1],
            (personal->correction_count - at) * sizeof(struct correction));
}

bool personal_add_correction(struct personal_model *personal, const struct sketch *sketch,
                             bool spam, int64_t ref)
{
    if (personal->correction_count == PERSONAL_MAX_CORRECTIONS)
        remove_correction(personal, 0);
    struct correction *corrections =
        reallocarray(personal->corrections, personal->correction_count + 1, sizeof *corrections);
    if (corrections == NULL)
        return false;
    corrections[personal->correction_count++] = (struct correction){ *sketch, ref, spam };
    personal->corrections = corrections;
    return true;
}

void personal_remove_correction(struct personal_model *personal, int64_t ref)
{
    for (size_t i = 0; i < personal->correction_count; i++)
        if (personal->corrections[i].ref == ref) {
            remove_correction(personal, i);
            return;
        }
}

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
    return personal->weight_count * sizeof(float) +
           personal->correction_count * sizeof(struct correction);
}

void personal_free(struct personal_model *personal)
{
    free(personal->weights);
    free(personal->corrections);
    *personal = (struct personal_model){ 0 };
}

static bool save_array(const void *items, size_t size, size_t count, FILE *out)
{
    return count == 0 || fwrite(items, size, count, out) == count;
}

bool personal_save(const struct personal_model *personal, FILE *out)
{
    uint32_t counts[] = { personal->weight_count, personal->steps, personal->correction_count };
    return save_array(counts, sizeof counts, 1, out) &&
           save_array(personal->weights, sizeof(float), personal->weight_count, out) &&
           save_array(personal->corrections, sizeof(struct correction), personal->correction_count,
                      out);
}

/* NULL for an empty array and for a failure. */
static void *load_array(size_t size, size_t count, FILE *in)
{
    void *items = count == 0 ? NULL : calloc(count, size);
    if (items != NULL && fread(items, size, count, in) != count) {
        free(items);
        return NULL;
    }
    return items;
}

bool personal_load(struct personal_model *personal, FILE *in)
{
    uint32_t counts[3];
    *personal = (struct personal_model){ 0 };
    if (fread(counts, sizeof counts, 1, in) != 1 || counts[0] > MAX_WEIGHTS ||
        counts[2] > PERSONAL_MAX_CORRECTIONS)
        return false;
    personal->weight_count = counts[0];
    personal->steps = counts[1];
    personal->correction_count = counts[2];
    personal->weights = load_array(sizeof(float), counts[0], in);
    personal->corrections = load_array(sizeof(struct correction), counts[2], in);
    return (counts[0] == 0 || personal->weights != NULL) &&
           (counts[2] == 0 || personal->corrections != NULL);
}
