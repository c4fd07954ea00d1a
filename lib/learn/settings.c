#include "learn/settings.h"

#include "model/model.h"

struct learner_settings learner_from_config(const struct config *config, int64_t now)
{
    const struct config_learning *learning = &config->learning;
    return (struct learner_settings){
        .tokenizer_version = TOKENIZER_VERSION,
        .model_version = MODEL_VERSION,
        .trust_everyone = learning->trust_everyone,
        .daily_cap = learning->daily_cap,
        .starter = learning->starter,
        .max_features = learning->max_features,
        .max_age = learning->max_age,
        .cutoff = learning->max_age == 0 ? 0 : now - learning->max_age,
    };
}

bool learner_equal(const struct learner_settings *a, const struct learner_settings *b)
{
    return memcmp(a, b, offsetof(struct learner_settings, cutoff)) == 0;
}

json_t *learner_to_json(const struct learner_settings *settings)
{
    return json_pack(
        "{sI sI sb sb sI sI sI sI}", "tokenizer", (json_int_t)settings->tokenizer_version, "model",
        (json_int_t)settings->model_version, "trust_everyone", (int)settings->trust_everyone,
        "starter", (int)settings->starter, "daily_cap", (json_int_t)settings->daily_cap,
        "max_features", (json_int_t)settings->max_features, "max_age",
        (json_int_t)settings->max_age, "cutoff", (json_int_t)settings->cutoff);
}

struct learner_settings learner_from_json(const json_t *data)
{
    return (struct learner_settings){
        .tokenizer_version = entry_number(data, "tokenizer"),
        .model_version = entry_number(data, "model"),
        .trust_everyone = entry_flag(data, "trust_everyone"),
        .daily_cap = entry_number(data, "daily_cap"),
        .starter = !json_is_false(json_object_get(data, "starter")),
        .max_features = entry_number(data, "max_features"),
        .max_age = entry_number(data, "max_age"),
        .cutoff = entry_number(data, "cutoff"),
    };
}
