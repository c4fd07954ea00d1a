#include "tokenize/tokenize.h"

#include <stdlib.h>
#include <string.h>

#include "tokenize/collect.h"

#define SUBJECT_WORDS 60
#define TEXT_WORDS 400
#define MARKUP_WORDS 100
#define UNSEEN_WORDS 50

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

static void collect_headers(struct tokenizer *tokenizer)
{
    collect_allow(tokenizer, 1000);
    for (struct span rest = tokenizer->sample->field[SAMPLE_HEADERS]; rest.len > 0;) {
        struct span value = span_cut(&rest, '\n'), name = span_cut(&value, '\t');
        if (name.len == 0 || span_is(name, "date") || span_is(name, "delivered-to") ||
            span_is(name, "subject") || span_starts_fold(name, "x-spam"))
            continue;
        struct family family = family_of(tokenizer, VIEW_HEADER, name);
        collect_words(tokenizer, &family, span_is(name, "received") ? span_cut(&value, ';') : value,
                      60);
    }
}

static void collect_body(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    tokenizer->disguised = false;
    collect_prose(tokenizer, SAMPLE_SUBJECT, SUBJECT_WORDS);
    collect_prose(tokenizer, SAMPLE_TEXT, TEXT_WORDS);

    collect_allow(tokenizer, 4 * MARKUP_WORDS);
    struct family markup = family_of(tokenizer, VIEW_BODY, span_of("html"));
    collect_words(tokenizer, &markup, field[SAMPLE_MARKUP], MARKUP_WORDS);
    struct family link = family_of(tokenizer, VIEW_BODY, span_of("link"));
    collect_words(tokenizer, &link, field[SAMPLE_LINKS], MARKUP_WORDS);

    collect_allow(tokenizer, UNSEEN_WORDS);
    collect_unseen(tokenizer, "hidden", field[SAMPLE_HIDDEN]);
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
    tokenizer->each = each;
    tokenizer->context = context;
    memset(tokenizer->slots, 0, sizeof tokenizer->slots);
    buf_clear(&tokenizer->name);

    collect_headers(tokenizer);
    out->view_count[VIEW_HEADER] = out->count;
    collect_body(tokenizer);
    out->view_count[VIEW_BODY] = out->count - out->view_count[VIEW_HEADER];
    return !tokenizer->name.failed;
}

bool tokenize(struct tokenizer *tokenizer, const struct sample *sample, struct features *out)
{
    return tokenize_named(tokenizer, sample, out, NULL, NULL);
}
