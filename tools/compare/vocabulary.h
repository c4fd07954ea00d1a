/* Numbers the features that the classic learners see, and keeps their names. */
#ifndef COMPARE_VOCABULARY_H
#define COMPARE_VOCABULARY_H
#include "base/array.h"
#include "base/map.h"
#include "tokenize/tokenize.h"
#include "tools/compare/matrix.h"

enum part {
    TRAIN,
    TEST,
    PARTS
};

enum feature_set {
    FEATURES_WORDS, /* of the Subject and the text */
    FEATURES_PAIRS, /* and adjacent pairs of them */
    FEATURES_ALL,   /* all that the daemon sees, headers too */
    FEATURE_SET_COUNT
};

struct vocabulary {
    struct tokenizer *tokenizer;
    enum feature_set set;
    struct map stopped, columns;
    ARRAY_OF(char *) names;          /* by column */
    const struct features *features; /* of the message being read */
};

struct vocabulary vocabulary_new(enum feature_set set);

/* Frees all but the names, which it hands over. */
char **vocabulary_finish(struct vocabulary *vocabulary);

bool vocabulary_read_stop_list(struct vocabulary *vocabulary, const char *path, struct error *err);

/* A message's counts, and all its features. Only training documents add columns. */
struct row vocabulary_count(struct vocabulary *vocabulary, struct span message, enum part part,
                            struct features *features);
#endif
