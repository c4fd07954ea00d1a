/* chaffd's own model, taught the training documents once, in order, as an import would. */
#include "config/config.h"
#include "model/model.h"
#include "tools/compare/learner.h"
#include "tools/compare/memory.h"

static const struct features *recall_document(void *context, int64_t ref)
{
    return &((const struct features *)context)[ref - 1];
}

static void *train(const struct documents *documents, void *shared, const bool *labels)
{
    const struct example_source source = { recall_document, documents->features[TRAIN] };
    struct config config;
    (void)shared;
    config_defaults(&config);
    struct model *model = model_new((size_t)config.learning.max_features);
    need_memory(model != NULL);
    for (size_t i = 0; i < documents->vectors[TRAIN].count; i++) {
        const struct example example = {
            .spam = labels[i], .weight = 1, .unbiased = true, .ref = (int64_t)i + 1
        };
        struct applied_update applied;
        struct cached_score cached = { .features = &documents->features[TRAIN][i] };
        need_memory(model_learn(model, &cached, &example, &source, &applied));
        model_prune(model);
    }
    return model;
}

static void test(const struct documents *documents, void *shared, const void *model, double *scores)
{
    (void)shared;
    for (size_t i = 0; i < documents->vectors[TEST].count; i++)
        scores[i] = model_score(model, &documents->features[TEST][i]).score;
}

static void discard(void *model)
{
    model_free(model);
}

const struct learner learner_ensemble = {
    "ensemble",
    "chaffd's naive Bayes and perceptron; it always reads the daemon's own features",
    { .weights = WEIGHTS_BINARY },
    .needs_words = true,
    .train = train,
    .test = test,
    .discard = discard,
};
