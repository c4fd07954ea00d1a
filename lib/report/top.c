/* The features that best tell spam from ham in the newest messages that the site's model has
 * learned. It counts them by their hashes, and then names the few that win by reading one message
 * for each again. */

#include <stdlib.h>

#include "base/map.h"
#include "report/parts.h"

#define TOP_DEFAULT_LIMIT 30

struct feature_count {
    uint64_t hash;
    struct class_counts with; /* spam is the positive class */
    int64_t entry;            /* of a message that has it */
};

struct ranked {
    const struct feature_count *feature;
    double value;
};

struct feature_counts {
    struct filter *filter;
    struct features message; /* the one that is being read */
    enum label label;        /* that it was learned with */
    struct map features;     /* of struct feature_count */
    struct class_counts all;
};

static void drop_rarest(struct map *features)
{
    for (uint32_t rare = 1; features->count > TOP_MAX_COUNTED / 2; rare++) {
        for (size_t i = features->count; i-- > 0;) {
            struct feature_count feature = *(const struct feature_count *)map_at(features, i);
            if (feature.with.positive + feature.with.negative <= rare)
                map_remove(features, &feature.hash);
        }
    }
}

static void count_class(struct class_counts *counts, enum label label)
{
    counts->positive += label == LABEL_SPAM;
    counts->negative += label != LABEL_SPAM;
}

static bool count_message(void *context, const struct entry *entry, const struct sample *sample)
{
    struct feature_counts *counted = context;
    struct features *features = &counted->message;

    if (!filter_tokenize(counted->filter, sample, features, NULL, NULL))
        return false;
    if (counted->features.count + features->count > TOP_MAX_COUNTED)
        drop_rarest(&counted->features);
    for (size_t i = 0; i < features->count; i++) {
        struct feature_count *feature = map_put(&counted->features, &features->items[i].hash);
        if (feature == NULL)
            return false;
        feature->entry = entry->seq;
        count_class(&feature->with, counted->label);
    }
    count_class(&counted->all, counted->label);
    return true;
}

static int newest_first(const void *left, const void *right)
{
    const struct site_example *a = left, *b = right;

    return (a->entry < b->entry) - (a->entry > b->entry);
}

static bool count_examples(struct feature_counts *counted, struct error *err)
{
    site_examples examples = { 0 };
    size_t taken[LABEL_COUNT] = { 0 };

    filter_examples(counted->filter, &examples);
    array_sort(&examples, newest_first);
    bool ok = !examples.failed || error_no_memory(err);
    for (size_t i = 0; ok && i < examples.count; i++) {
        counted->label = examples.items[i].label;
        if (taken[counted->label]++ < LABELLED_PER_CLASS)
            ok = labelled_read(counted->filter, examples.items[i].entry, count_message, counted,
                               err);
    }
    array_free(&examples);
    return ok;
}

static int best_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;

    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return (a->feature > b->feature) - (a->feature < b->feature);
}

static struct ranked *rank(const struct feature_counts *counted, enum criterion by)
{
    struct ranked *ranked = calloc(counted->features.count + 1, sizeof *ranked);

    if (ranked == NULL)
        return NULL;
    for (size_t i = 0; i < counted->features.count; i++) {
        const struct feature_count *feature = map_at(&counted->features, i);
        ranked[i] = (struct ranked){ feature, ranking_value(by, feature->with, counted->all) };
    }
    qsort(ranked, counted->features.count, sizeof *ranked, best_first);
    return ranked;
}

struct naming {
    struct feature_counts *counted;
    const struct ranked *ranked;
    size_t index; /* of the feature in the message that is being read */
    json_t *name;
    json_t *items;
};

static void note_name(void *context, const struct feature_origin *origin)
{
    struct naming *naming = context;

    if (origin->index == naming->index && naming->name == NULL)
        naming->name = report_text(origin->name);
}

static bool list_feature(void *context, const struct entry *entry, const struct sample *sample)
{
    struct naming *naming = context;
    struct filter *filter = naming->counted->filter;
    struct features *features = &naming->counted->message;
    const struct feature_count *feature = naming->ranked->feature;
    bool spam = ranking_leans_positive(feature->with, naming->counted->all);

    (void)entry;
    if (!filter_tokenize(filter, sample, features, NULL, NULL))
        return false;
    naming->index = 0;
    while (naming->index < features->count && features->items[naming->index].hash != feature->hash)
        naming->index++;

    naming->name = NULL;
    bool named = filter_tokenize(filter, sample, features, note_name, naming);
    json_t *item =
        json_pack("{so sf sI sI so}", "name", naming->name, "value", naming->ranked->value, "spam",
                  (json_int_t)feature->with.positive, "ham", (json_int_t)feature->with.negative,
                  "leans", report_label(spam ? LABEL_SPAM : LABEL_HAM));
    return report_append(&naming->items, item) && named;
}

static json_t *best_json(struct feature_counts *counted, enum criterion by, size_t limit,
                         struct error *err)
{
    struct ranked *ranked = rank(counted, by);
    struct naming naming = { .counted = counted, .items = json_array() };
    bool ok = ranked != NULL || error_no_memory(err);

    for (size_t i = 0; ok && i < limit && i < counted->features.count; i++) {
        naming.ranked = &ranked[i];
        ok = labelled_read(counted->filter, ranked[i].feature->entry, list_feature, &naming, err);
    }
    free(ranked);
    if (!ok) {
        json_decref(naming.items);
        return NULL;
    }
    return or_no_memory(json_pack("{ss s{sI sI} so}", "by", ranking_names[by], "messages", "spam",
                                  (json_int_t)counted->all.positive, "ham",
                                  (json_int_t)counted->all.negative, "items", naming.items),
                        err);
}

json_t *report_top(struct filter *filter, enum criterion by, size_t limit, struct error *err)
{
    struct feature_counts counted = { filter, .features = MAP_OF(struct feature_count, hash) };
    json_t *report = NULL;

    if (limit > REPORT_MAX_PAGE) {
        error_format(err, ERROR_INVALID, "at most %d features are listed", REPORT_MAX_PAGE);
        return NULL;
    }
    if (count_examples(&counted, err))
        report = best_json(&counted, by, limit != 0 ? limit : TOP_DEFAULT_LIMIT, err);
    features_free(&counted.message);
    map_free(&counted.features);
    return report;
}
