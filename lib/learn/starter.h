/* The starter examples: ordinary wanted mail, model-written, that every site knows from the start.
 * starter/README.md says how they are kept. */
#ifndef LEARN_STARTER_H
#define LEARN_STARTER_H
#include "model/model.h"

size_t starter_count(void);

/* The features of the example with this STARTER_REF(). False without memory. */
bool starter_tokenize(struct tokenizer *tokenizer, int64_t ref, struct features *features);

/* Gives them to a model that has learned nothing yet. False without memory. */
bool starter_add_to(struct model *model, struct tokenizer *tokenizer);
#endif
