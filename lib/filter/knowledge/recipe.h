/* The learner's settings. A rebuild entry records them, so that replay reads no config. */
#ifndef FILTER_KNOWLEDGE_RECIPE_H
#define FILTER_KNOWLEDGE_RECIPE_H
#include <jansson.h>

#include "config/config.h"
#include "store/ledger.h"

/* No padding: recipes are compared and saved as bytes. */
struct recipe {
    int64_t tokenizer_version, model_version;
    int64_t trust_everyone, daily_cap;
    int64_t max_features;
    int64_t max_age, cutoff; /* feedback from before the cutoff does not count */
};

/* What the config asks for at the time `now`. */
struct recipe recipe_from_config(const struct config *config, int64_t now);

/* Whether the settings are the same, whenever each was made. */
bool recipe_equal(const struct recipe *a, const struct recipe *b);

/* The data of a rebuild entry. NULL without memory. */
json_t *recipe_to_json(const struct recipe *recipe);

/* The newest rebuild entry's recipe and number. */
bool recipe_newest(struct store *store, struct recipe *recipe, int64_t *seq, struct error *err);
#endif
