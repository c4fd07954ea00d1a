/* Decides how far each example moves the model. docs/learning.md gives the reasons. */
#include "model/model.h"

#include <math.h>
#include <stdlib.h>

#include "base/map.h"
#include "model/calibration.h"
#include "model/ensemble.h"

#define BAYES_MARGIN 2.5     /* a message that naive Bayes is this sure of is not counted */
#define BAYES_IN_MARGIN 0.75 /* how far naive Bayes helps the perceptron to its margin of 1 */
#define OVERSHOOT 1.5
#define WEAK_MARGIN 0.8
#define WEAK_MAX_STEP 0.5

/* A label that contradicts a sure score may be a mistake, and then counts for less. */
#define DOUBT_SLOPE 5.0
#define HALF_EXPERIENCE 5.0 /* messages of the rarer class at which the model is half as sure */
#define REPORT_NOISE 0.003  /* assumed: people report mistakes, so it cannot be measured */
#define FIRST_NOISE 0.01F
#define MIN_NOISE 0.001
#define MAX_NOISE 0.2
#define NOISE_PRIOR 30 /* examples */
#define NOISE_WINDOW 1000
#define NOISE_CAUTION 20.0
#define MIN_CONFIDENCE_IMPORT 0.05
#define MIN_CONFIDENCE_REPORT 0.1

/* Label noise and calibration are estimated only after 20 examples of each class, and not during
 * a run of more than 50 of one class. */
#define MEASURING_EXPERIENCE 20
#define MEASURING_RUN 50

#define REHEARSAL_MARGIN 1.4 /* a learned message looks surer than new mail of its kind */
#define MAX_RUN 1000000
#define REHEARSAL_COPIES                                                                           \
    2                    /* a rehearsed message's counts are left out twice, for its near-copies */
#define REHEARSAL_RUN 10 /* examples of one class in a row */
#define MAX_KEPT 4096    /* of each class; divides the range of a serial number */

#define EVICTED_PART 6 /* a full table drops one in so many */
#define MAX_FEATURES ((size_t)1 << 30)

/* applied.flags */
#define APPLIED_UNITS 0xFU
#define APPLIED_SPAM 0x10U
#define APPLIED_KEPT 0x20U
#define APPLIED_SERIAL_SHIFT 16

/* An earlier example that can be rehearsed. */
struct kept_example {
    int64_t ref;
    float step; /* from rehearsals */
    uint16_t serial;
    uint8_t units;
    uint8_t strength; /* in 255ths; 0 for an empty place */
};

/* Plain bytes without padding, saved as they are. */
struct training_state {
    uint64_t max_features;
    uint64_t kept_count[2], rehearsed[2];
    struct kept_example kept[2][MAX_KEPT];
    struct calibration calibration;
    float noise; /* the share of wrong labels among unbiased examples */
    uint32_t noise_examples;
    int32_t run; /* examples of one class in a row; negative for ham */
};

struct model {
    struct ensemble ensemble;
    struct training_state training;
};

struct model *model_new(size_t max_features)
{
    struct model *model = calloc(1, sizeof *model);
    if (model == NULL || !feature_table_reserve(&model->ensemble.table, 0)) {
        free(model);
        return NULL;
    }
    model->training.max_features = max_features < MAX_FEATURES ? max_features : MAX_FEATURES;
    model->training.calibration = calibration_default();
    model->training.noise = FIRST_NOISE;
    model->training.noise_examples = NOISE_PRIOR;
    return model;
}

struct model *model_copy(const struct model *model)
{
    struct model *copy = malloc(sizeof *copy);
    if (copy == NULL)
        return NULL;
    *copy = *model;
    if (feature_table_copy(&copy->ensemble.table, &model->ensemble.table))
        return copy;
    free(copy);
    return NULL;
}

void model_free(struct model *model)
{
    if (model != NULL)
        feature_table_free(&model->ensemble.table);
    free(model);
}

struct model_score model_score(const struct model *model, const struct features *features)
{
    return ensemble_score(&model->ensemble, (struct cached_score){ .features = features }).score;
}

struct model_score model_score_cached(const struct model *model, struct cached_score *cached)
{
    if (!cached->made || cached->version != model->ensemble.version)
        *cached =
            ensemble_score(&model->ensemble, (struct cached_score){ .features = cached->features });
    return cached->score;
}

void model_explain(const struct model *model, const struct features *features, double *shares)
{
    struct cached_score cached =
        ensemble_score(&model->ensemble, (struct cached_score){ .features = features });
    ensemble_explain(&model->ensemble, &cached, shares);
}

double model_probability(const struct model *model, double score)
{
    return calibration_probability(&model->training.calibration, score);
}

double model_score_at(const struct model *model, double probability)
{
    return calibration_score_at(&model->training.calibration, probability);
}

static double sign_of(bool spam)
{
    return spam ? 1 : -1;
}

/* Messages counted of the rarer class. */
static double experience(const struct model *model)
{
    return fmin(model->ensemble.total[0], model->ensemble.total[1]) / COUNT_UNIT;
}

static double noise_of(const struct model *model, const struct example *example)
{
    return example->unbiased ? model->training.noise : REPORT_NOISE;
}

/* The probability that the label is right, by Bayes' rule. */
static double label_confidence(const struct model *model, const struct example *example,
                               double score)
{
    double seen = experience(model), noise = noise_of(model, example);
    double against =
        -DOUBT_SLOPE * seen / (seen + HALF_EXPERIENCE) * sign_of(example->spam) * score;
    return (1 - noise) / (1 - noise + noise * exp(against));
}

/* The passive-aggressive step, without its sign. */
static double step_to(double margin, struct model_score score, bool spam)
{
    double reached = sign_of(spam) * (score.perceptron + BAYES_IN_MARGIN * score.bayes);
    return OVERSHOOT * fmax(0, margin - reached);
}

static void measure(struct training_state *training, bool spam, double score, double confidence)
{
    training->noise_examples += training->noise_examples < NOISE_WINDOW;
    double noise = training->noise + (1 - confidence - training->noise) / training->noise_examples;
    training->noise = (float)fmin(fmax(noise, MIN_NOISE), MAX_NOISE);
    calibration_learn(&training->calibration, score, spam ? confidence : 1 - confidence);
}

/* The length of the run that this example ends. */
static int32_t extend_run(struct training_state *training, bool spam)
{
    int32_t length = (training->run > 0) == spam ? abs(training->run) : 0;
    length += length < MAX_RUN;
    training->run = spam ? length : -length;
    return length;
}

/* Whether this run comes from teaching one class at a time. The model's scores then say little
 * about whether a label is wrong. Runs of spam reports are normal, so such a run counts only once
 * it makes up most of its class. */
static bool is_sorted(const struct model *model, const struct example *example, int32_t run)
{
    return example->unbiased ||
           (uint32_t)run * COUNT_UNIT > model->ensemble.total[example->spam] / 2;
}

/* Returns the flags that let model_unlearn() find the example again. */
static uint32_t keep_for_rehearsal(struct training_state *training, const struct example *example,
                                   int units, double strength)
{
    uint16_t serial = (uint16_t)training->kept_count[example->spam]++;
    training->kept[example->spam][serial % MAX_KEPT] = (struct kept_example){
        .ref = example->ref,
        .serial = serial,
        .units = (uint8_t)units,
        .strength = (uint8_t)(strength * UINT8_MAX),
    };
    return APPLIED_KEPT | (uint32_t)serial << APPLIED_SERIAL_SHIFT;
}

/* The place of the example whose turn comes after `skip` others. The class must have one. */
static size_t rehearsal_place(const struct training_state *training, bool spam, uint64_t skip)
{
    uint64_t count = training->kept_count[spam];
    uint64_t back = (training->rehearsed[spam] + skip) % (count < MAX_KEPT ? count : MAX_KEPT);
    return (count - 1 - back) % MAX_KEPT;
}

size_t model_next_rehearsals(const struct model *model, bool spam,
                             int64_t refs[MODEL_MAX_REHEARSALS])
{
    const struct training_state *training = &model->training;
    size_t count = 0;
    if ((spam ? training->run : -training->run) < REHEARSAL_RUN || training->kept_count[!spam] == 0)
        return 0;
    for (uint64_t i = 0; i <= (training->kept_count[!spam] > training->kept_count[spam]); i++) {
        const struct kept_example *kept =
            &training->kept[!spam][rehearsal_place(training, !spam, i)];
        if (kept->strength > 0)
            refs[count++] = kept->ref;
    }
    return count;
}

/* Shows the perceptron an earlier example again, in turn, as if naive Bayes had never seen it. */
static bool rehearse(struct model *model, bool spam, const struct example_source *source)
{
    struct training_state *training = &model->training;
    if (training->kept_count[spam] == 0 || source == NULL)
        return true;
    struct kept_example *kept = &training->kept[spam][rehearsal_place(training, spam, 0)];
    training->rehearsed[spam]++;
    const struct features *features =
        kept->strength > 0 ? source->features(source->context, kept->ref) : NULL;
    if (features == NULL)
        return true;
    struct model_update own = { .spam = spam, .units = REHEARSAL_COPIES * kept->units };
    struct cached_score cached =
        ensemble_score(&model->ensemble, (struct cached_score){ features, .own = own });
    double step = step_to(REHEARSAL_MARGIN, cached.score, spam) * kept->strength / UINT8_MAX;
    struct model_update change = { .spam = spam, .step = (float)(sign_of(spam) * step) };
    kept->step += change.step;
    return step == 0 || ensemble_add(&model->ensemble, &cached, change);
}

/* A long run of one class would bias the perceptron, so it also rehearses the other class: two
 * examples at a time while that class is the larger. */
static bool rehearse_other_class(struct model *model, bool spam,
                                 const struct example_source *source)
{
    const uint64_t *kept_count = model->training.kept_count;
    bool twice = kept_count[!spam] > kept_count[spam];
    return rehearse(model, !spam, source) && (!twice || rehearse(model, !spam, source));
}

static struct model_update update_for(const struct model *model, const struct example *example,
                                      struct model_score score, double strength, bool in_run)
{
    double sign = sign_of(example->spam), step;
    if (example->weak)
        step = fmin(step_to(WEAK_MARGIN, score, example->spam), WEAK_MAX_STEP);
    else
        step = step_to(1, score, example->spam) / (1 + NOISE_CAUTION * noise_of(model, example));
    /* In a run, naive Bayes may be sure only because it has seen little of the other class. */
    bool counts = in_run || sign * score.bayes < BAYES_MARGIN;
    return (struct model_update){ .spam = example->spam,
                                  .units = counts ? (int)lround(COUNT_UNIT * strength) : 0,
                                  .step = (float)(sign * step * strength) };
}

bool model_learn(struct model *model, struct cached_score *cached, const struct example *example,
                 const struct example_source *source, struct applied_update *applied)
{
    struct training_state *training = &model->training;
    struct model_score score = model_score_cached(model, cached);
    int32_t run = extend_run(training, example->spam);
    bool in_run = run > REHEARSAL_RUN;
    double confidence = in_run && is_sorted(model, example, run)
                            ? 1
                            : label_confidence(model, example, score.score);
    double strength = example->weight * fmax(confidence, example->unbiased ? MIN_CONFIDENCE_IMPORT
                                                                           : MIN_CONFIDENCE_REPORT);
    struct model_update change = update_for(model, example, score, strength, in_run);
    if (example->unbiased && run <= MEASURING_RUN && experience(model) >= MEASURING_EXPERIENCE)
        measure(training, example->spam, score.score, confidence);

    *applied = (struct applied_update){ 0 };
    if (!ensemble_add(&model->ensemble, cached, change))
        return false;
    applied->step = change.step;
    applied->flags = (uint32_t)change.units | (example->spam ? APPLIED_SPAM : 0);
    /* Weak examples are deleted from the ledger in time, so they could not be rehearsed exactly. */
    if (!example->weak && confidence > 0.5)
        applied->flags |= keep_for_rehearsal(training, example, change.units, strength);

    return !in_run || rehearse_other_class(model, example->spam, source);
}

static float weight_of(const struct model *model, const struct feature *feature)
{
    return feature_table_find(&model->ensemble.table, feature->hash)->weight;
}

bool model_change_begin(const struct model *model, const struct features *features,
                        struct model_change *change)
{
    *change =
        (struct model_change){ .weights = calloc(features->count + 1, sizeof *change->weights) };
    for (size_t i = 0; change->weights != NULL && i < features->count; i++)
        if (!(features->items[i].flags & FEATURE_UNSEEN))
            change->weights[change->count++] =
                (struct weight_change){ (uint32_t)features->items[i].hash,
                                        -weight_of(model, &features->items[i]) };
    return change->weights != NULL;
}

void model_change_end(const struct model *model, const struct features *features,
                      const struct applied_update *applied, struct model_change *change)
{
    change->units = applied->flags & APPLIED_UNITS;
    for (size_t i = 0, at = 0; i < features->count; i++)
        if (!(features->items[i].flags & FEATURE_UNSEEN))
            change->weights[at++].weight += weight_of(model, &features->items[i]);
}

double model_score_without(const struct model *model, const struct features *features,
                           const struct model_change *const *changes, size_t count)
{
    struct place {
        uint32_t hash, index;
    } * place;
    struct map places = MAP_OF(struct place, hash);
    struct deduction deductions[TOKENIZE_MAX_FEATURES] = { 0 };
    struct cached_score message = { features, .deductions = deductions };
    for (uint32_t i = 0; i < features->count; i++)
        if ((place = map_put(&places, &(uint32_t){ (uint32_t)features->items[i].hash })) != NULL)
            place->index = i;
    for (size_t i = 0; i < count; i++) {
        message.deducted_units += changes[i]->units;
        for (size_t k = 0; k < changes[i]->count; k++)
            if ((place = map_get(&places, &changes[i]->weights[k].hash)) != NULL) {
                deductions[place->index].weight += changes[i]->weights[k].weight;
                deductions[place->index].spam_units += (int32_t)changes[i]->units;
            }
    }
    map_free(&places);
    return ensemble_score(&model->ensemble, message).score.score;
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
    model->ensemble.version++;
}

void model_unlearn(struct model *model, const struct features *features,
                   const struct applied_update *applied)
{
    struct model_update change = { .spam = applied->flags & APPLIED_SPAM,
                                   .units = (int)(applied->flags & APPLIED_UNITS),
                                   .step = applied->step };
    uint16_t serial = (uint16_t)(applied->flags >> APPLIED_SERIAL_SHIFT);
    struct kept_example *kept = &model->training.kept[change.spam][serial % MAX_KEPT];
    if ((applied->flags & APPLIED_KEPT) && kept->serial == serial) {
        change.step += kept->step;
        *kept = (struct kept_example){ 0 };
    }
    struct cached_score cached =
        ensemble_score(&model->ensemble, (struct cached_score){ features, .own = change });
    ensemble_subtract(&model->ensemble, &cached, change);
}

struct model_size model_size(const struct model *model)
{
    const struct feature_table *table = &model->ensemble.table;
    return (struct model_size){ table->count,
                                sizeof *model + table->capacity * sizeof *table->slots };
}

bool model_save(const struct model *model, FILE *out)
{
    return fwrite(&model->training, sizeof model->training, 1, out) == 1 &&
           fwrite(model->ensemble.total, sizeof model->ensemble.total, 1, out) == 1 &&
           feature_table_save(&model->ensemble.table, out);
}

static bool is_possible(const struct model *model)
{
    const struct training_state *training = &model->training;
    return training->max_features <= MAX_FEATURES && training->noise > 0 && training->noise < 1 &&
           training->run >= -MAX_RUN && training->run <= MAX_RUN &&
           model->ensemble.total[0] <= UINT16_MAX && model->ensemble.total[1] <= UINT16_MAX &&
           calibration_is_possible(&training->calibration);
}

struct model *model_load(FILE *in)
{
    struct model *model = model_new(0);
    if (model != NULL && fread(&model->training, sizeof model->training, 1, in) == 1 &&
        fread(model->ensemble.total, sizeof model->ensemble.total, 1, in) == 1 &&
        is_possible(model) &&
        feature_table_load(&model->ensemble.table, in, model->training.max_features))
        return model;
    model_free(model);
    return NULL;
}
