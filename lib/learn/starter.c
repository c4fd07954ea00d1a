#include "learn/starter.h"

#include "mail/reader.h"

/* Defines starter_bytes, and starter_offsets with one more than there are examples. */
#include "starter.inc"

size_t starter_count(void)
{
    return COUNT_OF(starter_offsets) - 1;
}

bool starter_tokenize(struct tokenizer *tokenizer, int64_t ref, struct features *features)
{
    const unsigned *at = &starter_offsets[STARTER_INDEX(ref)];
    const struct span message = { (const char *)starter_bytes + at[0], at[1] - at[0] };
    struct sample *sample = mail_read(&(struct mail_options){ 0 }, message, NULL);
    bool ok = sample != NULL && tokenize(tokenizer, sample, features);
    sample_free(sample);
    return ok;
}

struct starter_reader {
    struct tokenizer *tokenizer;
    struct features features;
};

static const struct features *read_example(void *context, int64_t ref)
{
    struct starter_reader *reader = context;
    return starter_tokenize(reader->tokenizer, ref, &reader->features) ? &reader->features : NULL;
}

bool starter_add_to(struct model *model, struct tokenizer *tokenizer)
{
    struct starter_reader reader = { .tokenizer = tokenizer };
    bool ok = model_add_starter(model, starter_count(),
                                &(struct example_source){ read_example, &reader });
    features_free(&reader.features);
    return ok;
}
