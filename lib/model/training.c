/* Decides how far each example moves the model. docs/learning.md gives the reasons. */
#include <math.h>

#include "model/internal.h"
#include "model/model.h"

#define BAYES_IN_MARGIN 0.75 /* how far naive Bayes helps the perceptron to its margin of 1 */
#define OVERSHOOT 1.5
#define WEAK_MARGIN 0.8

/* A ham's worst passage must score under the first, and a spam's over the second. */
#define HAM_PASSAGE (-1.0)
#define SPAM_PASSAGE 0.5

/* The starter perceptron makes its examples score this far into ham, and spares spam up to this. */
#define STARTER_MARGIN 1.25
#define STARTER_SPARES 2.0

/* A label that contradicts a sure score may be a mistake, and then counts for less. */
#define DOUBT_SLOPE 5.0
#define MIN_CONFIDENCE 0.05
#define REPORT_NOISE 0.003 /* assumed: people report mistakes, so it cannot be measured */
#define FIRST_NOISE 0.01F
#define MIN_NOISE 0.001
#define MAX_NOISE 0.2
#define NOISE_CAUTION 20.0

/* Messages of the rarer class: at which the model is half as sure, and from which it measures. */
#define SOME_EXPERIENCE 5.0
#define MEASURING_EXPERIENCE 20

#define REHEARSAL_MARGIN 1.4 /* a learned message looks surer than new mail of its kind */
#define REHEARSAL_RUN 10     /* examples of one class in a row */

void training_start(struct training_state *training)
{
    training->calibration = calibration_default();
    training->noise = FIRST_NOISE;
    training->noise_examples = MEASURING_EXPERIENCE;
}

static double sign_of(bool spam)
{
    return spam ? 1 : -1;
}

static struct feature_span whole_of(const struct features *features)
{
    return (struct feature_span){ features->items, features->count, false };
}

static double noise_of(const struct model *model, const struct example *example)
{
    return example->unbiased ? model->training.noise : REPORT_NOISE;
}

/* Halfway between what the teacher sees and what others do, so that one model serves both. */
static struct joined halfway(struct joined joined)
{
    joined.bayes -= joined.own_bayes / 2;
    joined.perceptron -= joined.own_perceptron / 2;
    return joined;
}

/* The probability that the label is right, by Bayes' rule. */
static double label_confidence(const struct model *model, const struct example *example,
                               double score)
{
    double seen = experience(model), noise = noise_of(model, example);
    double against =
        -DOUBT_SLOPE * seen / (seen + SOME_EXPERIENCE) * sign_of(example->spam) * score;
    return (1 - noise) / (1 - noise + noise * exp(against));
}

/* The passive-aggressive step, without its sign. */
static double step_to(double margin, const struct joined *score, bool spam)
{
    double reached = sign_of(spam) * (score->perceptron + BAYES_IN_MARGIN * score->bayes);
    return OVERSHOOT * fmax(0, margin - reached);
}

/* The mean of about the last thousand values. */
static double update_mean(double mean, uint32_t *count, double value)
{
    *count += *count < 1000;
    return mean + (value - mean) / *count;
}

static void measure(struct training_state *training, bool spam, double score, double confidence)
{
    double noise = update_mean(training->noise, &training->noise_examples, 1 - confidence);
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

static void keep_for_rehearsal(struct training_state *training, int64_t ref, double strength,
                               struct applied_update *applied)
{
    applied->kept = true;
    applied->serial = (uint16_t)training->kept_count[applied->spam]++;
    training->kept[applied->spam][applied->serial % MAX_KEPT] = (struct kept_example){
        .ref = ref,
        .serial = applied->serial,
        .owner = applied->owner,
        .units = applied->units,
        .strength = (uint8_t)(strength * UINT8_MAX),
    };
}

/* The place of the example whose turn comes after `skip` others. The class must have one. */
static size_t rehearsal_place(const struct training_state *training, bool spam, uint64_t skip)
{
    uint64_t count = training->kept_count[spam];
    uint64_t back = (training->rehearsed[spam] + skip) % (count < MAX_KEPT ? count : MAX_KEPT);
    return (count - 1 - back) % MAX_KEPT;
}

/* After each spam, new or rehearsed. A young site has few, so the first pass through the examples
 * is quicker. */
static size_t starter_rehearsals(const struct training_state *training)
{
    return training->starter_rehearsed < training->starter_count ? MODEL_STARTER_REHEARSALS
                                                                 : training->starter_count > 0;
}

static int64_t next_starter(const struct training_state *training, size_t skip)
{
    return STARTER_REF((training->starter_rehearsed + skip) % training->starter_count);
}

size_t model_next_rehearsals(const struct model *model, bool spam,
                             int64_t refs[MODEL_MAX_REHEARSALS])
{
    const struct training_state *training = &model->training;
    size_t count = 0;
    bool in_run = (spam ? training->run : -training->run) >= REHEARSAL_RUN;
    for (; (spam || in_run) && count < starter_rehearsals(training); count++)
        refs[count] = next_starter(training, count);
    if (!in_run || training->kept_count[!spam] == 0)
        return count;
    for (uint64_t i = 0; i <= (training->kept_count[!spam] > training->kept_count[spam]); i++) {
        const struct kept_example *kept =
            &training->kept[!spam][rehearsal_place(training, !spam, i)];
        if (kept->strength > 0)
            refs[count++] = kept->ref;
    }
    return count;
}

/* Takes back the credit that the starter examples give this spam, as far as it needs to. */
static float starter_step_for(const struct model *model, const struct features *features,
                              const struct joined *score)
{
    const struct feature_span span = whole_of(features);
    double credit = -starter_score(&model->starter, &span, 1, NULL);
    return (float)fmax(0, fmin(credit, STARTER_SPARES + credit - score->bayes - score->perceptron));
}

/* Shows the perceptron an earlier example again, in turn, as if naive Bayes had never seen it. */
static void rehearse(struct model *model, bool spam, const struct example_source *source)
{
    struct training_state *training = &model->training;
    if (training->kept_count[spam] == 0)
        return;
    struct kept_example *kept = &training->kept[spam][rehearsal_place(training, spam, 0)];
    training->rehearsed[spam]++;
    const struct features *features =
        kept->strength > 0 ? source->features(source->context, kept->ref) : NULL;
    if (features == NULL)
        return;
    struct ensemble_reading reading = { &model->ensemble, .owner = kept->owner };
    reading.left_out[spam] = 2 * kept->units; /* once more, for its near-copies */
    const struct joined score = halfway(ensemble_score(&reading, whole_of(features)));
    double step = step_to(REHEARSAL_MARGIN, &score, spam) * kept->strength / UINT8_MAX;
    const struct ensemble_update update = { { kept->owner, spam, false, kept->units },
                                            .step = (float)(sign_of(spam) * step) };
    kept->step += update.step;
    if (step != 0)
        ensemble_add(&model->ensemble, &reading, whole_of(features), &score, &update);
    if (spam)
        starter_step(&model->starter, whole_of(features),
                     starter_step_for(model, features, &score) * kept->strength / UINT8_MAX, 0,
                     NULL);
}

/* A long run of one class would bias the perceptron, so it also rehearses the other class: two
 * examples at a time while that class is the larger. */
static void rehearse_other_class(struct model *model, bool spam,
                                 const struct example_source *source)
{
    const uint64_t *kept_count = model->training.kept_count;
    if (kept_count[!spam] > kept_count[spam])
        rehearse(model, !spam, source);
    rehearse(model, !spam, source);
}

static void rehearse_starter(struct model *model, const struct example_source *source,
                             struct applied_update *applied)
{
    const struct ensemble_reading reading = { &model->ensemble, .owner = OWNER_NOBODY };
    applied->first_starter = (uint16_t)STARTER_INDEX(next_starter(&model->training, 0));
    applied->starter_count = (uint8_t)starter_rehearsals(&model->training);
    for (size_t i = 0; i < applied->starter_count; i++) {
        const struct features *features =
            source->features(source->context, next_starter(&model->training, i));
        if (features == NULL)
            continue;
        const struct feature_span span = whole_of(features);
        const struct joined site = ensemble_score(&reading, span);
        double excess = site.bayes + site.perceptron + STARTER_MARGIN +
                        starter_score(&model->starter, &span, 1, NULL);
        if (excess > 0)
            starter_step(&model->starter, span, applied->starter_steps[i] = (float)-excess, 0,
                         NULL);
    }
    model->training.starter_rehearsed += applied->starter_count;
}

size_t model_past_rehearsals(const struct model *model, const struct applied_update *applied,
                             int64_t refs[MODEL_STARTER_REHEARSALS])
{
    for (size_t i = 0; i < applied->starter_count; i++)
        refs[i] = STARTER_REF((applied->first_starter + i) % model->training.starter_count);
    return applied->starter_count;
}

static void unrehearse_starter(struct model *model, const struct example_source *source,
                               const struct applied_update *applied)
{
    int64_t refs[MODEL_STARTER_REHEARSALS];
    for (size_t i = model_past_rehearsals(model, applied, refs); i-- > 0;) {
        const struct features *features = source->features(source->context, refs[i]);
        if (features != NULL)
            starter_step(&model->starter, whole_of(features), -applied->starter_steps[i], 0, NULL);
    }
}

static struct applied_update update_for(const struct model *model, const struct example *example,
                                        const struct cached_score *cached, double strength)
{
    const struct joined score = halfway(cached->whole);
    bool spam = example->spam;
    double signed_strength = sign_of(spam) * strength;
    double step = example->weak
                      ? step_to(WEAK_MARGIN, &score, spam)
                      : step_to(1, &score, spam) / (1 + NOISE_CAUTION * noise_of(model, example));
    struct applied_update applied = { (float)(signed_strength * step),
                                      .owner = (uint16_t)example->teacher.owner, .spam = spam,
                                      .units = (uint8_t)lround(COUNT_UNIT * strength) };
    double short_by = sign_of(spam) * ((spam ? SPAM_PASSAGE : HAM_PASSAGE) - cached->worst_passage);
    if (cached->worst_run != SIZE_MAX && short_by > 0) {
        applied.run = (uint16_t)cached->worst_run;
        applied.passage_step = (float)(signed_strength * short_by);
    }
    if (spam)
        applied.starter_step = (float)strength * starter_step_for(model, cached->features, &score);
    return applied;
}

/* Applies the update to the passage, and to the starter perceptron. */
static bool apply_rest(struct model *model, const struct features *features,
                       const struct applied_update *applied, struct ensemble_update update)
{
    const struct ensemble_reading reading = { &model->ensemble, .owner = applied->owner };
    float sign = update.is_new ? 1 : -1;
    bool ok = true;
    if (update.change != NULL) {
        update.change->units = applied->units;
        update.change->spam = applied->spam;
        update.change->counted = (uint32_t)update.change->weights.count;
    }
    if (applied->passage_step != 0 && applied->run < features->runs.count) {
        const struct feature_span span = passage_features(features, applied->run);
        const struct joined score = ensemble_score(&reading, span);
        update.units = 0;
        update.step = sign * applied->passage_step;
        ok = ensemble_add(&model->ensemble, &reading, span, &score, &update);
    }
    if (update.change != NULL)
        update.change->from_starter = (uint32_t)update.change->weights.count;
    if (applied->spam)
        starter_step(&model->starter, whole_of(features), sign * applied->starter_step, (int)sign,
                     update.change);
    model->version++;
    return ok;
}

/* Users' reports leave it alone, or what one is told would depend on another's private words. */
static void note_private_part(struct model *model, const struct example *example,
                              const struct joined *score, struct applied_update *applied)
{
    struct training_state *training = &model->training;
    float before = training->private_part;
    if (applied->step == 0 || experience(model) == 0 ||
        !(example->unbiased || example->weak || example->teacher.owner == OWNER_SITE))
        return;
    training->private_part = (float)update_mean(before, &training->hard_examples,
                                                score->own_bayes + score->own_perceptron);
    applied->private_step = training->private_part - before;
}

bool model_learn(struct model *model, struct cached_score *cached, const struct example *example,
                 const struct example_source *source, struct applied_update *applied)
{
    struct training_state *training = &model->training;
    const struct model_score seen = model_score_cached(model, cached, example->teacher);
    const struct joined score = halfway(cached->whole);
    bool measures = example->unbiased && abs(training->run) < REHEARSAL_RUN &&
                    experience(model) >= MEASURING_EXPERIENCE;
    int32_t run = extend_run(training, example->spam);
    bool in_run = run > REHEARSAL_RUN;
    double confidence =
        in_run && is_sorted(model, example, run)
            ? 1
            : label_confidence(model, example, score.bayes + score.perceptron + seen.passage);
    double strength = example->weight * fmax(confidence, MIN_CONFIDENCE);
    *applied = update_for(model, example, cached, strength);
    if (measures)
        measure(training, example->spam, seen.score, confidence);
    note_private_part(model, example, &score, applied);

    const struct ensemble_reading reading = { &model->ensemble, .owner = applied->owner };
    const struct ensemble_update update = { { applied->owner, example->spam, example->unbiased, 0 },
                                            applied->units,
                                            applied->step,
                                            true,
                                            &model->starter.table,
                                            example->change };
    if (!ensemble_add(&model->ensemble, &reading, whole_of(cached->features), &score, &update)) {
        *applied = (struct applied_update){ 0 };
        return false;
    }
    bool ok = apply_rest(model, cached->features, applied, update);
    /* Weak examples are deleted from the ledger in time, so they could not be rehearsed exactly. */
    if (!example->weak && confidence > 0.5)
        keep_for_rehearsal(training, example->ref, strength, applied);
    if (in_run)
        rehearse_other_class(model, example->spam, source);
    /* Without any experience, the scores that it would correct are still wild. */
    if ((example->spam || in_run) && training->starter_count > 0 &&
        experience(model) >= SOME_EXPERIENCE)
        rehearse_starter(model, source, applied);
    return ok && (example->change == NULL || !example->change->weights.failed);
}

void model_unlearn(struct model *model, const struct features *features,
                   const struct applied_update *applied, const struct example_source *source)
{
    struct ensemble_reading reading = { &model->ensemble, .owner = applied->owner };
    struct ensemble_update update = { { applied->owner, applied->spam, false, applied->units },
                                      -applied->units,
                                      .step = -applied->step };
    struct kept_example *kept = &model->training.kept[applied->spam][applied->serial % MAX_KEPT];
    if (applied->kept && kept->serial == applied->serial) {
        update.step -= kept->step;
        *kept = (struct kept_example){ 0 };
    }
    model->training.private_part -= applied->private_step;
    /* In reverse order, so that each step is taken back with the inputs that it was taken with. */
    unrehearse_starter(model, source, applied);
    apply_rest(model, features, applied, update);
    reading.left_out[applied->spam] = applied->units;
    const struct joined score = ensemble_score(&reading, whole_of(features));
    ensemble_add(&model->ensemble, &reading, whole_of(features), &score, &update);
}
