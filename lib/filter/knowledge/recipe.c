#include "filter/knowledge/recipe.h"

#include <string.h>

#include "model/model.h"

struct recipe recipe_from_config(const struct config *config, int64_t now)
{
    const struct config_learning *learning = &config->learning;
    return (struct recipe){
        .tokenizer_version = TOKENIZER_VERSION,
        .model_version = MODEL_VERSION,
        .trust_everyone = learning->trust_everyone,
        .daily_cap = learning->daily_cap,
        .max_features = learning->max_features,
        .max_age = learning->max_age,
        .cutoff = learning->max_age == 0 ? 0 : now - learning->max_age,
    };
}

bool recipe_equal(const struct recipe *a, const struct recipe *b)
{
    return memcmp(a, b, offsetof(struct recipe, cutoff)) == 0;
}

json_t *recipe_to_json(const struct recipe *recipe)
{
    return json_pack("{sI sI sb sI sI sI sI}", "tokenizer", (json_int_t)recipe->tokenizer_version,
                     "model", (json_int_t)recipe->model_version, "trust_everyone",
                     (int)recipe->trust_everyone, "daily_cap", (json_int_t)recipe->daily_cap,
                     "max_features", (json_int_t)recipe->max_features, "max_age",
                     (json_int_t)recipe->max_age, "cutoff", (json_int_t)recipe->cutoff);
}

struct newest {
    struct recipe *recipe;
    int64_t *seq;
};

static bool take_recipe(void *context, const struct entry *entry)
{
    const struct newest *newest = context;
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    *newest->recipe = (struct recipe){
        .tokenizer_version = json_integer_value(json_object_get(data, "tokenizer")),
        .model_version = json_integer_value(json_object_get(data, "model")),
        .trust_everyone = json_is_true(json_object_get(data, "trust_everyone")),
        .daily_cap = json_integer_value(json_object_get(data, "daily_cap")),
        .max_features = json_integer_value(json_object_get(data, "max_features")),
        .max_age = json_integer_value(json_object_get(data, "max_age")),
        .cutoff = json_integer_value(json_object_get(data, "cutoff")),
    };
    *newest->seq = entry->seq;
    json_decref(data);
    return true;
}

bool recipe_newest(struct store *store, struct recipe *recipe, int64_t *seq, struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_REBUILD,
                                        .newest_first = true,
                                        .limit = 1 };
    struct newest newest = { recipe, seq };
    *recipe = (struct recipe){ 0 };
    *seq = 0;
    if (!ledger_read(store, &query, take_recipe, &newest, err))
        return false;
    return recipe->max_features > 0 ||
           error_set(err, ERROR_DAMAGED, "the ledger has no readable learner settings");
}
