/* A training and a test index, read through chaffd's own mail reader and tokenizer. */
#ifndef COMPARE_CORPUS_H
#define COMPARE_CORPUS_H
#include "tools/compare/vocabulary.h"

/* One binary task. */
struct topic {
    char *name;
    bool *has[PARTS]; /* for each document */
};

struct corpus {
    struct features *features[PARTS]; /* each document as the daemon sees it */
    struct matrix counts[PARTS];      /* over the chosen features of the training documents */
    char **names;                     /* of those columns */
    /* The topics that some documents of each part have and others lack. "ham" and "-" are none. */
    struct topic *topics;
    size_t topic_count;
};

struct corpus_options {
    const char *index[PARTS];
    enum feature_set features;
    const char *stop_list; /* a file of words, or NULL; pairs that hold one go too */
};

/* Free it even after a failure. */
bool corpus_read(struct corpus *corpus, const struct corpus_options *options, struct error *err);
void corpus_free(struct corpus *corpus);
#endif
