#include "tools/compare/corpus.h"

#include <stdlib.h>
#include <string.h>

#include "mailbox/index.h"
#include "mailbox/input.h"

struct document {
    char *labels;
    struct features features;
    struct row row;
};

struct reader {
    struct vocabulary vocabulary;
    enum part part;
    ARRAY_OF(struct document) documents[PARTS];
    struct buf message;
};

static bool read_document(void *context, const struct index_entry *entry, struct error *err)
{
    struct reader *reader = context;
    if (!mailbox_read_message(entry->path, &reader->message, err))
        return false;
    struct features all = { 0 };
    struct document document = { .labels = strndup(entry->label_text.data, entry->label_text.len) };
    document.row =
        vocabulary_count(&reader->vocabulary, buf_span(&reader->message), reader->part, &all);
    need_memory(features_copy(&document.features, &all));
    features_free(&all);
    need_memory(document.labels != NULL && array_add(&reader->documents[reader->part], document));
    return true;
}

static struct topic *find_topic(struct corpus *corpus, struct span name)
{
    for (size_t i = 0; i < corpus->topic_count; i++)
        if (span_is_fold(name, corpus->topics[i].name))
            return &corpus->topics[i];
    struct topic *topics = reallocarray(corpus->topics, corpus->topic_count + 1, sizeof *topics);
    char *copy = strndup(name.data, name.len);
    need_memory(topics != NULL && copy != NULL);
    corpus->topics = topics;
    topics[corpus->topic_count] =
        (struct topic){ copy,
                        { allocate(corpus->counts[TRAIN].count, sizeof(bool)),
                          allocate(corpus->counts[TEST].count, sizeof(bool)) } };
    return &topics[corpus->topic_count++];
}

static void take_documents(struct corpus *corpus, enum part part, struct document *documents)
{
    corpus->features[part] = allocate(corpus->counts[part].count, sizeof(struct features));
    for (size_t i = 0; i < corpus->counts[part].count; i++) {
        corpus->features[part][i] = documents[i].features;
        corpus->counts[part].rows[i] = documents[i].row;
        for (struct span rest = span_of(documents[i].labels); rest.len > 0;) {
            struct span name = span_cut(&rest, ',');
            if (name.len > 0 && !span_is(name, "-") && !span_is_fold(name, "ham"))
                find_topic(corpus, name)->has[part][i] = true;
        }
        free(documents[i].labels);
    }
    free(documents);
}

static bool has_both_classes(const bool *labels, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (labels[i] != labels[0])
            return true;
    return false;
}

static void topic_free(struct topic *topic)
{
    free(topic->name);
    free(topic->has[TRAIN]);
    free(topic->has[TEST]);
}

static void keep_usable_topics(struct corpus *corpus)
{
    size_t kept = 0;
    for (size_t i = 0; i < corpus->topic_count; i++) {
        struct topic *topic = &corpus->topics[i];
        if (has_both_classes(topic->has[TRAIN], corpus->counts[TRAIN].count) &&
            has_both_classes(topic->has[TEST], corpus->counts[TEST].count))
            corpus->topics[kept++] = *topic;
        else
            topic_free(topic);
    }
    corpus->topic_count = kept;
}

bool corpus_read(struct corpus *corpus, const struct corpus_options *options, struct error *err)
{
    struct reader reader = { .vocabulary = vocabulary_new(options->features) };
    bool ok = options->stop_list == NULL ||
              vocabulary_read_stop_list(&reader.vocabulary, options->stop_list, err);
    for (; ok && reader.part < PARTS; reader.part++)
        ok = index_read_any(options->index[reader.part], read_document, &reader, err);
    buf_free(&reader.message);

    size_t columns = reader.vocabulary.columns.count;
    *corpus = (struct corpus){ .names = vocabulary_finish(&reader.vocabulary) };
    for (enum part part = TRAIN; part < PARTS; part++)
        corpus->counts[part] = matrix_new(reader.documents[part].count, columns);
    for (enum part part = TRAIN; part < PARTS; part++)
        take_documents(corpus, part, reader.documents[part].items);
    keep_usable_topics(corpus);
    if (ok && corpus->topic_count == 0)
        return error_set(err, ERROR_INVALID,
                         "each index needs both spam and ham, or documents with and without a "
                         "topic that they share");
    return ok &&
           (columns > 0 || error_set(err, ERROR_INVALID, "the training documents hold no words"));
}

void corpus_free(struct corpus *corpus)
{
    for (size_t i = 0; i < corpus->counts[TRAIN].columns; i++)
        free(corpus->names[i]);
    free(corpus->names);
    for (enum part part = TRAIN; part < PARTS; part++) {
        for (size_t i = 0; i < corpus->counts[part].count; i++)
            features_free(&corpus->features[part][i]);
        free(corpus->features[part]);
        matrix_free(&corpus->counts[part]);
    }
    for (size_t i = 0; i < corpus->topic_count; i++)
        topic_free(&corpus->topics[i]);
    free(corpus->topics);
}
