/* Counts features by their hashes, and then names the few that win by reading one message for each
 * again. */
#include "report/top.h"

#include <stdlib.h>

#include "base/map.h"
#include "report/labelled.h"
#include "report/parts.h"

struct counted {
    uint64_t hash;
    struct class_counts with; /* spam is the positive class */
    int64_t entry;            /* of a message that has it */
};

struct ranked {
    const struct counted *feature;
    double value;
};

struct census {
    struct workspace *workspace;
    struct map features; /* of struct counted */
    struct class_counts all;
};

static void drop_rarest(struct map *features)
{
    for (uint32_t rare = 1; features->count > TOP_MAX_COUNTED / 2; rare++) {
        for (size_t i = features->count; i-- > 0;) {
            struct counted feature = *(const struct counted *)map_at(features, i);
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

static bool count_message(void *context, const struct labelled *message)
{
    struct census *census = context;
    struct features *features = &census->workspace->features;

    if (!tokenize(census->workspace->tokenizer, message->sample, features))
        return false;
    if (census->features.count + features->count > TOP_MAX_COUNTED)
        drop_rarest(&census->features);
    for (size_t i = 0; i < features->count; i++) {
        struct counted *feature = map_put(&census->features, &features->items[i].hash);
        if (feature == NULL)
            return false;
        feature->entry = message->entry;
        count_class(&feature->with, message->label);
    }
    count_class(&census->all, message->label);
    return true;
}

static int best_first(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;

    if (a->value != b->value)
        return a->value > b->value ? -1 : 1;
    return (a->feature > b->feature) - (a->feature < b->feature);
}

static struct ranked *rank(const struct census *census, enum criterion by)
{
    struct ranked *ranked = calloc(census->features.count + 1, sizeof *ranked);

    if (ranked == NULL)
        return NULL;
    for (size_t i = 0; i < census->features.count; i++) {
        const struct counted *feature = map_at(&census->features, i);
        ranked[i] = (struct ranked){ feature, ranking_value(by, feature->with, census->all) };
    }
    qsort(ranked, census->features.count, sizeof *ranked, best_first);
    return ranked;
}

struct naming {
    const struct census *census;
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

static bool list_feature(void *context, const struct labelled *message)
{
    struct naming *naming = context;
    struct tokenizer *tokenizer = naming->census->workspace->tokenizer;
    struct features *features = &naming->census->workspace->features;
    const struct counted *feature = naming->ranked->feature;
    bool spam = ranking_leans_positive(feature->with, naming->census->all);

    if (!tokenize(tokenizer, message->sample, features))
        return false;
    naming->index = 0;
    while (naming->index < features->count && features->items[naming->index].hash != feature->hash)
        naming->index++;

    naming->name = NULL;
    bool named = tokenize_named(tokenizer, message->sample, features, note_name, naming);
    json_t *item =
        json_pack("{so sf sI sI so}", "name", naming->name, "value", naming->ranked->value, "spam",
                  (json_int_t)feature->with.positive, "ham", (json_int_t)feature->with.negative,
                  "leans", report_label(spam ? LABEL_SPAM : LABEL_HAM));
    return report_append(&naming->items, item) && named;
}

static json_t *best_json(const struct census *census, enum criterion by, size_t limit,
                         struct error *err)
{
    struct ranked *ranked = rank(census, by);
    struct naming naming = { .census = census, .items = json_array() };
    bool ok = ranked != NULL || error_no_memory(err);

    for (size_t i = 0; ok && i < limit && i < census->features.count; i++) {
        naming.ranked = &ranked[i];
        ok = labelled_read(census->workspace, ranked[i].feature->entry, list_feature, &naming, err);
    }
    free(ranked);
    if (!ok) {
        json_decref(naming.items);
        return NULL;
    }
    return report_finish(json_pack("{ss s{sI sI} so}", "by", ranking_names[by], "messages", "spam",
                                   (json_int_t)census->all.positive, "ham",
                                   (json_int_t)census->all.negative, "items", naming.items),
                         err);
}

json_t *report_top(struct filter *filter, enum criterion by, size_t limit, struct error *err)
{
    struct census census = { .features = MAP_OF(struct counted, hash) };
    json_t *report = NULL;

    if (limit > REPORT_MAX_PAGE) {
        error_format(err, ERROR_INVALID, "at most %d features are listed", REPORT_MAX_PAGE);
        return NULL;
    }
    census.workspace = filter_borrow(filter, err);
    if (census.workspace == NULL)
        return NULL;
    if (labelled_each(filter, census.workspace, NULL, count_message, &census, err))
        report = best_json(&census, by, limit != 0 ? limit : TOP_DEFAULT_LIMIT, err);
    filter_return(filter, census.workspace);
    map_free(&census.features);
    return report;
}
