/* Turns a sample into the set of hashed features that the model reads. */
#ifndef TOKENIZE_TOKENIZE_H
#define TOKENIZE_TOKENIZE_H
#include "tokenize/features.h"

/* Raise this when the same sample gives other features: the model is then relearned. */
#define TOKENIZER_VERSION 2

/* Makes *copy, which must be empty, with no room to spare. False without memory. */
bool features_copy(struct features *copy, const struct features *features);
void features_free(struct features *features);

/* Holds working memory, so each thread needs its own. */
struct tokenizer;

struct tokenizer *tokenizer_new(uint64_t key);
void tokenizer_free(struct tokenizer *tokenizer);

/* Replaces the contents of out. False only without memory. */
bool tokenize(struct tokenizer *tokenizer, const struct sample *sample, struct features *out);

/* The same features, more slowly: `each` is called for every occurrence of every feature. */
bool tokenize_named(struct tokenizer *tokenizer, const struct sample *sample, struct features *out,
                    feature_origin_fn *each, void *context);
#endif
