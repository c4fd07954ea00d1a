#include "tokenize/tokenize.h"

#include <stdlib.h>
#include <string.h>

#include "tokenize/parts.h"

#define SUBJECT_WORDS 40
#define TEXT_WORDS 700
#define ATTACHED_WORDS 120
#define MARKUP_WORDS 40
#define HIDDEN_WORDS 100
#define ALTERNATIVE_WORDS 50

static void *copy_of(const void *items, size_t bytes)
{
    void *copy = malloc(bytes + 1);
    return copy != NULL && bytes > 0 ? memcpy(copy, items, bytes) : copy;
}

bool features_copy(struct features *copy, const struct features *features)
{
    *copy = *features;
    copy->capacity = copy->count;
    copy->runs.capacity = copy->runs.count;
    copy->run_features.capacity = copy->run_features.count;
    copy->items = copy_of(copy->items, copy->count * sizeof *copy->items);
    copy->runs.items = copy_of(copy->runs.items, copy->runs.count * sizeof *copy->runs.items);
    copy->run_features.items =
        copy_of(copy->run_features.items, copy->run_features.count * sizeof *copy->items);
    if (copy->items != NULL && copy->runs.items != NULL && copy->run_features.items != NULL)
        return true;
    features_free(copy);
    return false;
}

void features_free(struct features *features)
{
    free(features->items);
    free(features->runs.items);
    free(features->run_features.items);
    *features = (struct features){ 0 };
}

struct tokenizer *tokenizer_new(uint64_t key)
{
    struct tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (tokenizer == NULL)
        return NULL;
    tokenizer->key = key;
    collect_init(tokenizer);
    tokenizer->lookalikes = lookalikes_new();
    if (tokenizer->lookalikes == NULL) {
        free(tokenizer);
        return NULL;
    }
    return tokenizer;
}

void tokenizer_free(struct tokenizer *tokenizer)
{
    if (tokenizer == NULL)
        return;
    lookalikes_free(tokenizer->lookalikes);
    buf_free(&tokenizer->name);
    free(tokenizer);
}

static void collect_header_view(struct tokenizer *tokenizer)
{
    collect_sender(tokenizer);
    collect_route(tokenizer);
    collect_headers(tokenizer);
}

/* What the user is not shown comes last, so that it takes no feature from what they are. */
static void collect_unseen_parts(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    collect_allow(tokenizer, HIDDEN_WORDS);
    collect_unseen(tokenizer, FAMILY_HIDDEN, field[SAMPLE_HIDDEN]);
    collect_allow(tokenizer, ALTERNATIVE_WORDS);
    collect_unseen(tokenizer, FAMILY_ALTERNATIVE, field[SAMPLE_ALTERNATIVE]);
    tokenizer->flags = FEATURE_UNSEEN;
    collect_links(tokenizer, SAMPLE_ATTACHED_LINKS);
    collect_prose(tokenizer, SAMPLE_ATTACHED_TEXT, ATTACHED_WORDS);
    collect_allow(tokenizer, 1);
    if (tokenizer->disguised)
        collect_trick(tokenizer, "obfuscation");
    tokenizer->flags = 0;
}

static void collect_body_view(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    collect_prose(tokenizer, SAMPLE_SUBJECT, SUBJECT_WORDS);
    struct family subject = tokenizer->families[FAMILY_SUBJECT];
    collect_allow(tokenizer, 2 * SUBJECT_WORDS);
    collect_words(tokenizer, &subject, field[SAMPLE_SUBJECT], SUBJECT_WORDS);
    tokenizer->out->subject_count = tokenizer->out->count - tokenizer->out->header_count;
    collect_prose(tokenizer, SAMPLE_TEXT, TEXT_WORDS);

    struct family markup = tokenizer->families[FAMILY_HTML];
    collect_allow(tokenizer, 2 * MARKUP_WORDS);
    collect_words(tokenizer, &markup, field[SAMPLE_MARKUP], MARKUP_WORDS);
    collect_links(tokenizer, SAMPLE_LINKS);
    collect_attachments(tokenizer);
    collect_allow(tokenizer, 1);
    if (tokenizer->disguised)
        collect_trick(tokenizer, "obfuscation");
    tokenizer->disguised = false;
}

static bool make_room(struct features *features)
{
    if (features->capacity >= TOKENIZE_MAX_FEATURES)
        return true;
    struct feature *items = realloc(features->items, TOKENIZE_MAX_FEATURES * sizeof *items);
    if (items == NULL)
        return false;
    features->items = items;
    features->capacity = TOKENIZE_MAX_FEATURES;
    return true;
}

bool tokenize_named(struct tokenizer *tokenizer, const struct sample *sample, struct features *out,
                    feature_origin_fn *each, void *context)
{
    out->count = out->runs.count = out->run_features.count = 0;
    out->runs.failed = out->run_features.failed = false;
    if (!make_room(out))
        return false;
    tokenizer->sample = sample;
    tokenizer->out = out;
    tokenizer->disguised = (sample->flags & SAMPLE_REVERSED) != 0;
    tokenizer->each = each;
    tokenizer->context = context;
    memset(tokenizer->slots, 0, sizeof tokenizer->slots);
    buf_clear(&tokenizer->name);

    sender_of(sample, tokenizer->key, &out->sender);
    collect_header_view(tokenizer);
    out->header_count = out->count;
    collect_body_view(tokenizer);
    collect_unseen_parts(tokenizer);
    return !tokenizer->name.failed && !out->runs.failed;
}

bool tokenize(struct tokenizer *tokenizer, const struct sample *sample, struct features *out)
{
    return tokenize_named(tokenizer, sample, out, NULL, NULL);
}
