/* Making, reading and saving a model. training.c changes it. */
#include <math.h>

#include "model/internal.h"
#include "model/model.h"

#define EVICTED_PART 6 /* a full table drops one in so many */
#define MAX_FEATURES ((size_t)1 << 30)

/* The learners are trained as if half of a ham's private features counted. One who has taught no
 * ham has none, and gets this much of their usual worth instead. */
#define ALLOWANCE 0.6

#define YOUNG 25 /* the experience at which a model has lost half of its first caution */

struct model *model_new(size_t max_features)
{
    struct model *model = calloc(1, sizeof *model);
    if (model == NULL || !feature_table_reserve(&model->ensemble.table, 0) ||
        !feature_table_reserve(&model->starter.table, 0)) {
        model_free(model);
        return NULL;
    }
    training_start(&model->training);
    model->training.max_features = max_features < MAX_FEATURES ? max_features : MAX_FEATURES;
    return model;
}

bool model_add_starter(struct model *model, size_t count, const struct example_source *source)
{
    for (size_t i = 0; i < count; i++) {
        const struct features *features = source->features(source->context, STARTER_REF(i));
        if (features == NULL || !starter_note_example(&model->starter, features))
            return false;
    }
    model->training.starter_count = count;
    return starter_choose_features(&model->starter);
}

struct model *model_copy(const struct model *model)
{
    struct model *copy = malloc(sizeof *copy);
    if (copy == NULL)
        return NULL;
    *copy = *model;
    bool ok = feature_table_copy(&copy->ensemble.table, &model->ensemble.table);
    if (feature_table_copy(&copy->starter.table, &model->starter.table) && ok)
        return copy;
    model_free(copy);
    return NULL;
}

void model_free(struct model *model)
{
    if (model != NULL) {
        feature_table_free(&model->ensemble.table);
        feature_table_free(&model->starter.table);
    }
    free(model);
}

double experience(const struct model *model)
{
    return fmin(model->ensemble.total[0], model->ensemble.total[1]) / COUNT_UNIT;
}

/* Scales scores down while the model has seen little. */
static double maturity(const struct model *model)
{
    return 1 - 0.75 * YOUNG / (YOUNG + experience(model));
}

static struct scorer scorer_for(const struct model *model, struct viewer viewer)
{
    return (struct scorer){ { &model->ensemble, .owner = viewer.owner },
                            &model->starter,
                            ALLOWANCE * fminf(0, model->training.private_part) * (1 - viewer.share),
                            maturity(model) };
}

struct model_score model_score_cached(const struct model *model, struct cached_score *cached,
                                      struct viewer viewer)
{
    if (!cached->made || cached->version != model->version ||
        cached->viewer.owner != viewer.owner || cached->viewer.share != viewer.share) {
        const struct scorer scorer = scorer_for(model, viewer);
        *cached = (struct cached_score){ cached->features, true, model->version, .viewer = viewer };
        score_message(&scorer, cached);
    }
    return cached->score;
}

struct model_score model_score(const struct model *model, const struct features *features,
                               struct viewer viewer)
{
    return model_score_cached(model, &(struct cached_score){ .features = features }, viewer);
}

void model_explain(const struct model *model, const struct features *features, struct viewer viewer,
                   double *shares)
{
    const struct scorer scorer = scorer_for(model, viewer);
    ensemble_explain(&scorer.reading,
                     (struct feature_span){ features->items, features->count, false }, shares);
}

double model_score_without(const struct model *model, const struct features *features,
                           struct viewer viewer, const struct model_change *const *changes,
                           size_t count)
{
    struct deductions deductions;
    struct scorer scorer = scorer_for(model, viewer);
    struct cached_score cached = { .features = features };
    if (deductions_make(&deductions, features, changes, count))
        scorer.reading.deductions = &deductions;
    score_message(&scorer, &cached);
    free(deductions.slots);
    return cached.score.score;
}

double model_probability(const struct model *model, double score)
{
    return calibration_probability(&model->training.calibration, score);
}

double model_score_at(const struct model *model, double probability)
{
    return calibration_score_at(&model->training.calibration, probability);
}

bool model_is_full(const struct model *model)
{
    return model->ensemble.table.count > model->training.max_features;
}

void model_prune(struct model *model)
{
    if (!model_is_full(model))
        return;
    size_t cap = model->training.max_features;
    feature_table_evict(&model->ensemble.table, cap - cap / EVICTED_PART);
    model->version++;
}

struct model_size model_size(const struct model *model)
{
    const struct feature_table *table = &model->ensemble.table;
    size_t slots = table->capacity + model->starter.table.capacity;
    return (struct model_size){ table->count, sizeof *model + slots * sizeof *table->slots };
}

bool model_save(const struct model *model, FILE *out)
{
    return fwrite(&model->training, sizeof model->training, 1, out) == 1 &&
           fwrite(model->ensemble.total, sizeof model->ensemble.total, 1, out) == 1 &&
           feature_table_save(&model->starter.table, out) &&
           feature_table_save(&model->ensemble.table, out);
}

static bool is_possible(const struct model *model)
{
    const struct training_state *training = &model->training;
    return training->max_features <= MAX_FEATURES && training->noise > 0 && training->noise < 1 &&
           training->run >= -MAX_RUN && training->run <= MAX_RUN &&
           isfinite(training->private_part) && model->ensemble.total[0] <= UINT16_MAX &&
           model->ensemble.total[1] <= UINT16_MAX &&
           calibration_is_possible(&training->calibration);
}

struct model *model_load(FILE *in)
{
    struct model *model = model_new(0);
    if (model != NULL && fread(&model->training, sizeof model->training, 1, in) == 1 &&
        fread(model->ensemble.total, sizeof model->ensemble.total, 1, in) == 1 &&
        is_possible(model) &&
        feature_table_load(&model->starter.table, in,
                           model->training.starter_count * TOKENIZE_MAX_FEATURES) &&
        feature_table_load(&model->ensemble.table, in, model->training.max_features))
        return model;
    model_free(model);
    return NULL;
}
