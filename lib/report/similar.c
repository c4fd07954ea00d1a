/* The index is built for each question and not kept: it costs no memory between questions, and
 * cannot remember what was undone or erased. */
#include "report/similar.h"

#include "base/text.h"
#include "report/explain.h"
#include "report/labelled.h"
#include "report/neighbours.h"
#include "report/parts.h"

struct comparison {
    struct workspace *workspace;
    struct neighbours *index;
    struct buf entries; /* of int64_t, by document */
    struct buf terms;   /* of struct term: the last message that was read */
    double cosine;      /* of the neighbour that is being listed */
    json_t *list;
};

/* The words of the Subject and the visible text. The rest is not even tokenized. */
static bool read_terms(struct comparison *comparison, const struct sample *sample)
{
    struct features *features = &comparison->workspace->features;
    struct sample words = { 0 };

    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        words.field[i] = i == SAMPLE_SUBJECT || i == SAMPLE_TEXT ? sample->field[i] : span_of("");
    if (!tokenize(comparison->workspace->tokenizer, &words, features))
        return false;

    buf_clear(&comparison->terms);
    for (size_t i = 0; i < features->count; i++) {
        struct term term = { features->items[i].hash, features->items[i].count };
        if (features->items[i].flags & FEATURE_WORD)
            buf_add(&comparison->terms, &term, sizeof term);
    }
    return !comparison->terms.failed;
}

static bool index_message(void *context, const struct labelled *message)
{
    struct comparison *comparison = context;

    buf_add(&comparison->entries, &message->entry, sizeof message->entry);
    return !comparison->entries.failed && read_terms(comparison, message->sample) &&
           neighbours_add(comparison->index, (const void *)comparison->terms.data,
                          comparison->terms.len / sizeof(struct term));
}

static bool list_message(void *context, const struct labelled *message)
{
    struct comparison *comparison = context;

    return report_append(&comparison->list,
                         json_pack("{sf so so so ss sI so so}", "similarity", comparison->cosine,
                                   "label", report_label(message->label), "user",
                                   report_text(message->user), "time", report_time(message->time),
                                   "source", source_names[message->source], "entry",
                                   (json_int_t)message->entry, "sender",
                                   text_json(message->sample->field[SAMPLE_FROM]), "subject",
                                   text_json(message->sample->field[SAMPLE_SUBJECT])));
}

static bool list_nearest(struct comparison *comparison, const struct sample *sample,
                         struct error *err)
{
    const int64_t *entries = (const void *)comparison->entries.data;
    struct neighbour nearest[EXPLAIN_SIMILAR];

    if (entries == NULL)
        return true;
    if (!neighbours_seal(comparison->index) || !read_terms(comparison, sample))
        return error_no_memory(err);

    size_t found =
        neighbours_find(comparison->index, (const void *)comparison->terms.data,
                        comparison->terms.len / sizeof(struct term), nearest, COUNT_OF(nearest));
    for (size_t i = 0; i < found && nearest[i].cosine >= SIMILAR_MIN_COSINE; i++) {
        comparison->cosine = nearest[i].cosine;
        if (!labelled_read(comparison->workspace, entries[nearest[i].document], list_message,
                           comparison, err))
            return false;
    }
    return true;
}

json_t *similar_json(struct filter *filter, struct workspace *workspace, const char *user,
                     const struct sample *sample, struct error *err)
{
    struct comparison comparison = { .workspace = workspace,
                                     .index = neighbours_new(WEIGHTING_TF_IDF),
                                     .list = json_array() };
    bool ok = ((comparison.index != NULL && comparison.list != NULL) || error_no_memory(err)) &&
              labelled_each(filter, workspace, user, index_message, &comparison, err) &&
              list_nearest(&comparison, sample, err);

    neighbours_free(comparison.index);
    buf_free(&comparison.entries);
    buf_free(&comparison.terms);
    if (ok)
        return comparison.list;
    json_decref(comparison.list);
    return NULL;
}
