/* chaff-compare's command line. */
#ifndef COMPARE_OPTIONS_H
#define COMPARE_OPTIONS_H
#include "tools/compare/learner.h"

#define LEARNER_COUNT 12

extern const struct learner *const learners[LEARNER_COUNT];

struct options {
    struct corpus_options corpus;
    bool named[LEARNER_COUNT], any_named;
    bool json, help;
    int features, by;
    int64_t keep;
    /* Negative where each learner's usual holds. */
    int weights, normalise;
    int64_t lsa;
};

bool options_parse(struct options *options, int argc, char **argv, struct error *err);
void options_print_help(void);

struct representation options_representation(const struct options *options,
                                             const struct learner *learner);
#endif
