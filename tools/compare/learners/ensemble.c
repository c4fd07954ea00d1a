/* chaffd's own model, taught the training documents once, in order, as an import would. */
#include "config/config.h"
#include "model/model.h"
#include "tools/compare/learner.h"

static const struct features *recall_document(void *context, int64_t ref)
{
    return &((const struct features *)context)[ref - 1];
}

static void run(struct task *task)
{
    const struct example_source source = { recall_document, task->features[TRAIN] };
    const struct viewer teacher = { OWNER_PUBLIC, 1 }; /* so that nothing is private */
    struct config config;
    config_defaults(&config);
    struct model *model = model_new((size_t)config.learning.max_features);
    need_memory(model != NULL);
    for (size_t i = 0; i < task->vectors[TRAIN].count; i++) {
        const struct example example = { .spam = task->labels[i],
                                         .weight = 1,
                                         .unbiased = true,
                                         .ref = (int64_t)i + 1,
                                         .teacher = teacher };
        struct applied_update applied;
        struct cached_score cached = { .features = &task->features[TRAIN][i] };
        need_memory(model_learn(model, &cached, &example, &source, &applied));
        model_prune(model);
    }
    task->trained = clock();
    for (size_t i = 0; i < task->vectors[TEST].count; i++)
        task->scores[i] = model_score(model, &task->features[TEST][i], teacher).score;
    model_free(model);
}

const struct learner learner_ensemble = {
    "ensemble",
    "chaffd's naive Bayes and perceptron; it always reads the daemon's own features",
    { .weights = WEIGHTS_BINARY },
    .needs_words = true,
    .run = run,
};
