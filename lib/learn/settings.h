/* The learner's settings. A rebuild entry records them, so that replay reads no config. */
#ifndef LEARN_SETTINGS_H
#define LEARN_SETTINGS_H
#include "config/config.h"
#include "store/ledger.h"

/* No padding: they are compared and saved as bytes. */
struct learner_settings {
    int64_t tokenizer_version, model_version;
    int64_t trust_everyone, daily_cap, starter;
    int64_t max_features;
    int64_t max_age, cutoff; /* feedback from before the cutoff does not count */
};

/* What the config asks for at the time `now`. */
struct learner_settings learner_from_config(const struct config *config, int64_t now);

/* Whether they are the same, apart from the cutoff. */
bool learner_equal(const struct learner_settings *a, const struct learner_settings *b);

/* To and from the data of an ENTRY_REBUILD. NULL without memory. */
json_t *learner_to_json(const struct learner_settings *settings);
struct learner_settings learner_from_json(const json_t *data);
#endif
