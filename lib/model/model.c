#include "model/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/map.h"

#define BAYES_MARGIN 1.25
#define SLOPE 3.5

enum {
    COUNTED_HAM = 1,
    COUNTED_SPAM = 2
};

struct entry {
    uint64_t hash;
    float weight;
    uint16_t count[2];
};

struct model {
    struct {
        uint64_t max_features;
        double total[2];
    } state;
    struct map entries;
};

struct inputs {
    float bayes[TOKENIZE_MAX_FEATURES], input[TOKENIZE_MAX_FEATURES], weight[TOKENIZE_MAX_FEATURES];
};

struct model *model_new(size_t max_features)
{
    struct model *model = calloc(1, sizeof *model);
    if (model != NULL) {
        model->state.max_features = max_features;
        model->entries = MAP_OF(struct entry, hash);
    }
    return model;
}

void model_free(struct model *model)
{
    if (model != NULL)
        map_free(&model->entries);
    free(model);
}

static struct model_score weigh(const struct model *model, const struct features *features,
                                struct inputs *in)
{
    const double *total = model->state.total;
    double smoothing = 0.06 / (total[0] + total[1] + 2), length[VIEW_COUNT] = { 0 }, roots = 0;
    for (size_t i = 0; i < features->count; i++) {
        const struct entry *entry = map_get(&model->entries, &features->items[i].hash);
        in->bayes[i] = in->weight[i] = in->input[i] = 0;
        if (features->items[i].flags & FEATURE_UNSEEN)
            continue;
        if (entry != NULL) {
            in->bayes[i] = log((entry->count[1] / (total[1] + 1) + smoothing) /
                               (entry->count[0] / (total[0] + 1) + smoothing));
            in->weight[i] = entry->weight;
        }
        in->input[i] = 1 + 0.7F * fabsf(in->bayes[i]);
        length[features->items[i].view] += in->input[i] * in->input[i];
    }
    for (int view = 0; view < VIEW_COUNT; view++)
        roots += sqrt((double)features->view_count[view]);
    struct model_score score = { 0 };
    for (size_t i = 0; i < features->count; i++) {
        int view = features->items[i].view;
        double count = (double)features->view_count[view], share = sqrt(count) / roots;
        in->bayes[i] *= share / count;
        in->input[i] *= length[view] > 0 ? sqrt(share / length[view]) : 0;
        score.bayes += in->bayes[i];
        score.perceptron += in->input[i] * in->weight[i];
    }
    score.score = score.bayes + score.perceptron;
    return score;
}

struct model_score model_score(const struct model *model, const struct features *features)
{
    struct inputs in;
    return weigh(model, features, &in);
}

void model_explain(const struct model *model, const struct features *features, double *shares)
{
    struct inputs in;
    weigh(model, features, &in);
    for (size_t i = 0; i < features->count; i++)
        shares[i] = in.bayes[i] + in.input[i] * in.weight[i];
}

double model_probability(const struct model *model, double score)
{
    (void)model;
    return 1 / (1 + exp(-SLOPE * score));
}

double model_score_at(const struct model *model, double probability)
{
    (void)model;
    return log(probability / (1 - probability)) / SLOPE;
}

bool model_learn(struct model *model, const struct features *features, const struct lesson *lesson,
                 const struct recall *recall, struct receipt *receipt)
{
    (void)recall;
    struct inputs in;
    struct model_score score = weigh(model, features, &in);
    double sign = lesson->spam ? 1 : -1, step = fmax(0, 1 - sign * score.perceptron);
    bool counted = sign * score.bayes < BAYES_MARGIN;
    step = lesson->weight * (lesson->weak ? fmin(step, 0.2) : step);
    *receipt = (struct receipt){ (float)(sign * step), counted ? 1U << lesson->spam : 0 };
    model->state.total[lesson->spam] += counted;
    for (size_t i = 0; i < features->count && (counted || step > 0); i++) {
        if (model->entries.count >= model->state.max_features &&
            map_get(&model->entries, &features->items[i].hash) == NULL)
            continue;
        struct entry *entry = map_put(&model->entries, &features->items[i].hash);
        if (entry == NULL)
            return false;
        entry->weight += receipt->step * in.input[i];
        entry->count[lesson->spam] += counted && entry->count[lesson->spam] < UINT16_MAX;
    }
    return true;
}

void model_unlearn(struct model *model, const struct features *features,
                   const struct receipt *receipt)
{
    struct inputs in;
    bool spam = receipt->flags == COUNTED_SPAM, counted = receipt->flags != 0;
    weigh(model, features, &in);
    model->state.total[spam] -= counted;
    for (size_t i = 0; i < features->count; i++) {
        struct entry *entry = map_get(&model->entries, &features->items[i].hash);
        if (entry == NULL)
            continue;
        entry->weight -= receipt->step * in.input[i];
        entry->count[spam] -= counted && entry->count[spam] > 0;
    }
}

struct model_size model_size(const struct model *model)
{
    return (struct model_size){ model->entries.count, map_bytes(&model->entries) };
}

bool model_save(const struct model *model, FILE *out)
{
    return fwrite(&model->state, sizeof model->state, 1, out) == 1 &&
           map_save(&model->entries, out);
}

struct model *model_load(FILE *in)
{
    struct model *model = model_new(0);
    if (model != NULL && fread(&model->state, sizeof model->state, 1, in) == 1 &&
        map_load(&model->entries, in))
        return model;
    model_free(model);
    return NULL;
}
