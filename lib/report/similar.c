/* Finds the labelled messages whose words are most like a sample's. The index is built for each
 * question: it costs no memory between them, and cannot remember what was undone or erased. */

#include "base/array.h"
#include "base/text.h"
#include "report/neighbours.h"
#include "report/parts.h"

#define SIMILAR_MIN_COSINE 0.1 /* below it, messages share only everyday words */
#define EXPLAIN_SIMILAR 5

struct comparison {
    struct filter *filter;
    struct features features;
    struct neighbours *index;
    ARRAY_OF(int64_t) entries;   /* by document */
    ARRAY_OF(struct term) terms; /* of the last message that was read */
    double cosine;               /* of the neighbour that is being listed */
    json_t *list;
};

/* The words of the Subject and the visible text. The rest is not even tokenized. */
static bool read_terms(struct comparison *comparison, const struct sample *sample)
{
    struct features *features = &comparison->features;
    struct sample words = { 0 };

    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        words.field[i] = i == SAMPLE_SUBJECT || i == SAMPLE_TEXT ? sample->field[i] : span_of("");
    if (!filter_tokenize(comparison->filter, &words, features, NULL, NULL))
        return false;

    comparison->terms.count = 0;
    for (size_t i = 0; i < features->count; i++) {
        struct term term = { features->items[i].hash, features->items[i].count };
        if (features->items[i].flags & FEATURE_WORD)
            array_add(&comparison->terms, term);
    }
    return !comparison->terms.failed;
}

static bool index_message(void *context, const struct entry *entry, const struct sample *sample)
{
    struct comparison *comparison = context;

    return array_add(&comparison->entries, entry->seq) && read_terms(comparison, sample) &&
           neighbours_add(comparison->index, comparison->terms.items, comparison->terms.count);
}

static bool list_message(void *context, const struct entry *entry, const struct sample *sample)
{
    struct comparison *comparison = context;

    return report_append(
        &comparison->list,
        json_pack("{sf so so so ss sI so so}", "similarity", comparison->cosine, "label",
                  report_label(entry->label), "user", report_text(entry->user), "time",
                  report_time(entry->time), "source", source_names[entry->source], "entry",
                  (json_int_t)entry->seq, "sender", text_json(sample->field[SAMPLE_FROM]),
                  "subject", text_json(sample->field[SAMPLE_SUBJECT])));
}

static bool list_nearest(struct comparison *comparison, const struct sample *sample,
                         struct error *err)
{
    const int64_t *entries = comparison->entries.items;
    struct neighbour nearest[EXPLAIN_SIMILAR];

    if (entries == NULL)
        return true;
    if (!neighbours_seal(comparison->index) || !read_terms(comparison, sample))
        return error_no_memory(err);

    size_t found = neighbours_find(comparison->index, comparison->terms.items,
                                   comparison->terms.count, nearest, COUNT_OF(nearest));
    for (size_t i = 0; i < found && nearest[i].cosine >= SIMILAR_MIN_COSINE; i++) {
        comparison->cosine = nearest[i].cosine;
        if (!labelled_read(comparison->filter, entries[nearest[i].document], list_message,
                           comparison, err))
            return false;
    }
    return true;
}

json_t *similar_json(struct filter *filter, const char *user, const struct sample *sample,
                     struct error *err)
{
    struct comparison comparison = { .filter = filter,
                                     .index = neighbours_new(WEIGHTING_TF_IDF),
                                     .list = json_array() };
    bool ok = ((comparison.index != NULL && comparison.list != NULL) || error_no_memory(err)) &&
              labelled_each(filter, user, index_message, &comparison, err) &&
              list_nearest(&comparison, sample, err);

    neighbours_free(comparison.index);
    features_free(&comparison.features);
    array_free(&comparison.entries);
    array_free(&comparison.terms);
    if (ok)
        return comparison.list;
    json_decref(comparison.list);
    return NULL;
}
