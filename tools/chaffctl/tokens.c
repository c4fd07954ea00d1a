#include "mail/reader.h"
#include "mailbox/input.h"
#include "tokenize/tokenize.h"
#include "tools/chaffctl/commands.h"

static void note_name(void *context, const struct feature_origin *origin)
{
    json_t *names = context;
    if (origin->index == json_array_size(names))
        json_array_append_new(names, json_string(origin->name));
}

/* An array of strings, or NULL without memory. */
static json_t *name_features(struct span message)
{
    struct sample *sample = mail_read(&(struct mail_options){ 0 }, message, NULL);
    struct tokenizer *tokenizer = tokenizer_new(0);
    struct features features = { 0 };
    json_t *names = json_array();
    bool ok = sample != NULL && tokenizer != NULL && names != NULL &&
              tokenize_named(tokenizer, sample, &features, note_name, names) &&
              json_array_size(names) == features.count;
    features_free(&features);
    tokenizer_free(tokenizer);
    sample_free(sample);
    if (ok)
        return names;
    json_decref(names);
    return NULL;
}

static void show_names(const struct call *call, const json_t *names)
{
    (void)call;
    const json_t *name;
    FOR_EACH (name, names)
        say("%s", json_string_value(name));
}

static bool run_tokens(struct call *call, struct error *err)
{
    struct buf message = { 0 };
    bool ok = mailbox_read_message(call->operands[0], &message, err) &&
              show_json(call, name_features(buf_span(&message)), show_names, err);
    buf_free(&message);
    return ok;
}

const struct command tokens_command = {
    .name = "tokens",
    .operands = "FILE",
    .summary = "List the features that the model reads in a message",
    .details = "FILE is one message, or - for standard input. Each line is a word, a pair of\n"
               "words, or KIND:VALUE for a header field, link or attachment. It needs no daemon.",
    .example = "chaffctl tokens message.eml",
    .run = run_tokens,
};
