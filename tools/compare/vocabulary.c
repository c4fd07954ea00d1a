#include "tools/compare/vocabulary.h"

#include <string.h>
#include <xxhash.h>

#include "base/lines.h"
#include "mail/reader.h"

/* Its place in the map is its column. */
struct key {
    uint64_t hash;
};

struct vocabulary vocabulary_new(enum feature_set set)
{
    struct vocabulary vocabulary = { tokenizer_new(0), set, MAP_OF(struct key, hash),
                                     .columns = MAP_OF(struct key, hash) };
    need_memory(vocabulary.tokenizer != NULL);
    return vocabulary;
}

char **vocabulary_finish(struct vocabulary *vocabulary)
{
    tokenizer_free(vocabulary->tokenizer);
    map_free(&vocabulary->stopped);
    map_free(&vocabulary->columns);
    return vocabulary->names.items;
}

static void read_message(struct vocabulary *vocabulary, struct span message,
                         struct features *features, feature_origin_fn *each)
{
    vocabulary->features = features;
    struct sample *sample = mail_read(&(struct mail_options){ 0 }, message, NULL);
    need_memory(sample != NULL &&
                tokenize_named(vocabulary->tokenizer, sample, features, each, vocabulary));
    sample_free(sample);
}

static void stop_word(void *context, const struct feature_origin *origin)
{
    struct vocabulary *vocabulary = context;
    uint64_t hash = XXH3_64bits(origin->name, strlen(origin->name));
    if (vocabulary->features->items[origin->index].flags & FEATURE_WORD)
        need_memory(map_put(&vocabulary->stopped, &hash) != NULL);
}

/* The tokenizer reads each line, so that its words are folded as those of the documents are. */
static bool read_stop_line(void *context, struct span line, unsigned number, struct error *err)
{
    struct buf message = { 0 };
    struct features features = { 0 };
    (void)number;
    buf_printf(&message, "Subject:\n\n%s\n",
               span_starts_fold(span_trim(line), "#") ? "" : line.data);
    read_message(context, buf_span(&message), &features, stop_word);
    bool ok = !message.failed || error_no_memory(err);
    buf_free(&message);
    features_free(&features);
    return ok;
}

bool vocabulary_read_stop_list(struct vocabulary *vocabulary, const char *path, struct error *err)
{
    return lines_read(path, read_stop_line, vocabulary, err);
}

static bool is_wanted(const struct vocabulary *vocabulary, const struct feature *feature,
                      const char *name)
{
    if (!(feature->flags & (FEATURE_WORD | FEATURE_PAIR)))
        return vocabulary->set == FEATURES_ALL;
    if (!(feature->flags & FEATURE_WORD) && vocabulary->set == FEATURES_WORDS)
        return false;
    for (struct span rest = span_of(name); rest.len > 0;) {
        struct span word = span_cut(&rest, ' ');
        uint64_t hash = XXH3_64bits(word.data, word.len);
        if (map_get(&vocabulary->stopped, &hash) != NULL)
            return false;
    }
    return true;
}

static void add_column(void *context, const struct feature_origin *origin)
{
    struct vocabulary *vocabulary = context;
    const struct feature *feature = &vocabulary->features->items[origin->index];
    if (map_get(&vocabulary->columns, &feature->hash) != NULL ||
        !is_wanted(vocabulary, feature, origin->name))
        return;
    char *name = strdup(origin->name);
    need_memory(name != NULL && array_add(&vocabulary->names, name) &&
                map_put(&vocabulary->columns, &feature->hash) != NULL);
}

struct row vocabulary_count(struct vocabulary *vocabulary, struct span message, enum part part,
                            struct features *features)
{
    read_message(vocabulary, message, features, part == TRAIN ? add_column : NULL);
    struct row row = { allocate(features->count, sizeof(struct term)), 0 };
    const struct key *first = (const void *)vocabulary->columns.records;
    for (size_t i = 0; i < features->count; i++) {
        const struct key *key = map_get(&vocabulary->columns, &features->items[i].hash);
        if (key != NULL)
            row.terms[row.count++] =
                (struct term){ (uint64_t)(key - first), features->items[i].count };
    }
    row_sort(&row);
    return row;
}
