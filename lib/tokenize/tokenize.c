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

bool features_copy(struct features *copy, const struct features *features)
{
    struct feature *items = malloc((features->count + 1) * sizeof *items);
    if (items == NULL)
        return false;
    *copy = *features;
    copy->items = memcpy(items, features->items, features->count * sizeof *items);
    copy->capacity = features->count;
    return true;
}

void features_free(struct features *features)
{
    free(features->items);
    *features = (struct features){ 0 };
}

struct tokenizer *tokenizer_new(uint64_t key)
{
    struct tokenizer *tokenizer = calloc(1, sizeof *tokenizer);
    if (tokenizer == NULL)
        return NULL;
    tokenizer->key = key;
    collect_init(tokenizer);
    tokenizer->suffixes = psl_builtin();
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

static void collect_tricks(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    struct family tricks = tokenizer->families[FAMILY_TRICK];
    collect_allow(tokenizer, 1);
    if (tokenizer->disguised)
        collect_value(tokenizer, &tricks, span_of("obfuscation"));
    collect_allow(tokenizer, HIDDEN_WORDS);
    collect_unseen(tokenizer, FAMILY_HIDDEN, field[SAMPLE_HIDDEN]);
    collect_allow(tokenizer, ALTERNATIVE_WORDS);
    collect_unseen(tokenizer, FAMILY_ALTERNATIVE, field[SAMPLE_ALTERNATIVE]);
}

static void collect_body_view(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    collect_prose(tokenizer, SAMPLE_SUBJECT, SUBJECT_WORDS);
    struct family subject = tokenizer->families[FAMILY_SUBJECT];
    collect_allow(tokenizer, 2 * SUBJECT_WORDS);
    collect_words(tokenizer, &subject, field[SAMPLE_SUBJECT], SUBJECT_WORDS);
    collect_prose(tokenizer, SAMPLE_TEXT, TEXT_WORDS);
    collect_prose(tokenizer, SAMPLE_ATTACHED_TEXT, ATTACHED_WORDS);

    struct family markup = tokenizer->families[FAMILY_HTML];
    collect_allow(tokenizer, 2 * MARKUP_WORDS);
    collect_words(tokenizer, &markup, field[SAMPLE_MARKUP], MARKUP_WORDS);
    collect_links(tokenizer, SAMPLE_LINKS);
    collect_links(tokenizer, SAMPLE_ATTACHED_LINKS);
    collect_attachments(tokenizer);
    collect_tricks(tokenizer);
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
    out->count = 0;
    memset(out->view_count, 0, sizeof out->view_count);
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
    out->view_count[VIEW_HEADER] = out->count;
    collect_body_view(tokenizer);
    out->view_count[VIEW_BODY] = out->count - out->view_count[VIEW_HEADER];
    return !tokenizer->name.failed;
}

bool tokenize(struct tokenizer *tokenizer, const struct sample *sample, struct features *out)
{
    return tokenize_named(tokenizer, sample, out, NULL, NULL);
}
