/* Decides how much each lesson teaches. docs/learning.md gives the reasons. */
#include "model/model.h"

#include <math.h>
#include <stdlib.h>

#include "model/calibration.h"
#include "model/ensemble.h"

#define BAYES_MARGIN 2.5     /* a message that naive Bayes is this sure of is not counted */
#define BAYES_IN_MARGIN 0.75 /* how far naive Bayes helps the perceptron to its margin of 1 */
#define OVERSHOOT 1.5
#define WEAK_MARGIN 0.8
#define WEAK_MAX_STEP 0.5

/* Doubt in labels that contradict the model. */
#define DOUBT_SLOPE 5.0
#define HALF_EXPERIENCE 5.0 /* messages of the rarer class at which the model is half as sure */
#define REPORT_NOISE 0.003  /* reports contradict by their nature, so theirs cannot be measured */
#define FIRST_NOISE 0.01F
#define MIN_NOISE 0.001
#define MAX_NOISE 0.2
#define NOISE_PRIOR 30 /* lessons */
#define NOISE_WINDOW 1000
#define NOISE_CAUTION 20.0
#define MIN_BELIEF_IMPORT 0.05
#define MIN_BELIEF_REPORT 0.1

/* Only a model with this many of each class, and a mixed diet, measures noise and calibrates. */
#define MEASURING_EXPERIENCE 20
#define MEASURING_RUN 50

#define REHEARSAL_MARGIN 1.4 /* a learned message looks surer than new mail of its kind */
#define MAX_RUN 1000000
#define REHEARSAL_COPIES 2 /* its counts are left out twice over, as mail comes in near-copies */
#define REHEARSAL_RUN 10   /* lessons of one class in a row */
#define MEMORY_SIZE 4096   /* of each class; divides the range of a serial number */

#define EVICTED_PART 6 /* a full table drops one in so many */
#define MAX_FEATURES ((size_t)1 << 30)

/* receipt.flags */
#define RECEIPT_UNITS 0xFU
#define RECEIPT_SPAM 0x10U
#define RECEIPT_REMEMBERED 0x20U
#define RECEIPT_SERIAL_SHIFT 16

/* An earlier lesson that can be rehearsed. */
struct memory {
    int64_t ref;
    float step; /* from rehearsals */
    uint16_t serial;
    uint8_t units;
    uint8_t strength; /* in 255ths; 0 for an empty place */
};

/* Plain bytes without padding, saved as they are. */
struct schooling {
    uint64_t max_features;
    uint64_t remembered[2], rehearsed[2];
    struct memory memories[2][MEMORY_SIZE];
    struct calibration calibration;
    float noise; /* the share of wrong labels among unbiased lessons */
    uint32_t noise_lessons;
    int32_t run; /* lessons of one class in a row; negative for ham */
};

struct model {
    struct ensemble ensemble;
    struct schooling schooling;
};

struct model *model_new(size_t max_features)
{
    struct model *model = calloc(1, sizeof *model);
    if (model == NULL || !feature_table_reserve(&model->ensemble.table, 0)) {
        free(model);
        return NULL;
    }
    model->schooling.max_features = max_features < MAX_FEATURES ? max_features : MAX_FEATURES;
    model->schooling.calibration = calibration_default();
    model->schooling.noise = FIRST_NOISE;
    model->schooling.noise_lessons = NOISE_PRIOR;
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
    return ensemble_read(&model->ensemble, features, NULL).score;
}

struct model_score model_read(const struct model *model, struct reading *reading)
{
    if (!reading->made || reading->edition != model->ensemble.edition)
        *reading = ensemble_read(&model->ensemble, reading->features, NULL);
    return reading->score;
}

void model_explain(const struct model *model, const struct features *features, double *shares)
{
    struct reading reading = ensemble_read(&model->ensemble, features, NULL);
    ensemble_explain(&model->ensemble, &reading, shares);
}

double model_probability(const struct model *model, double score)
{
    return calibration_probability(&model->schooling.calibration, score);
}

double model_score_at(const struct model *model, double probability)
{
    return calibration_score_at(&model->schooling.calibration, probability);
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

static double noise_of(const struct model *model, const struct lesson *lesson)
{
    return lesson->unbiased ? model->schooling.noise : REPORT_NOISE;
}

/* The probability that the label is right, by Bayes' rule. */
static double belief_in(const struct model *model, const struct lesson *lesson, double score)
{
    double seen = experience(model), noise = noise_of(model, lesson);
    double against = -DOUBT_SLOPE * seen / (seen + HALF_EXPERIENCE) * sign_of(lesson->spam) * score;
    return (1 - noise) / (1 - noise + noise * exp(against));
}

/* The passive-aggressive step, without its sign. */
static double step_to(double margin, struct model_score score, bool spam)
{
    double reached = sign_of(spam) * (score.perceptron + BAYES_IN_MARGIN * score.bayes);
    return OVERSHOOT * fmax(0, margin - reached);
}

static void measure(struct schooling *schooling, bool spam, double score, double belief)
{
    schooling->noise_lessons += schooling->noise_lessons < NOISE_WINDOW;
    double noise = schooling->noise + (1 - belief - schooling->noise) / schooling->noise_lessons;
    schooling->noise = (float)fmin(fmax(noise, MIN_NOISE), MAX_NOISE);
    calibration_learn(&schooling->calibration, score, spam ? belief : 1 - belief);
}

/* The length of the run that this lesson ends. */
static int32_t extend_run(struct schooling *schooling, bool spam)
{
    int32_t length = (schooling->run > 0) == spam ? abs(schooling->run) : 0;
    length += length < MAX_RUN;
    schooling->run = spam ? length : -length;
    return length;
}

/* Whether a run is mail that is taught one class at a time, which leaves the model in no position
 * to doubt. Runs of spam reports are everyday, so one must make up most of its class. */
static bool is_sorted(const struct model *model, const struct lesson *lesson, int32_t run)
{
    return lesson->unbiased || (uint32_t)run * COUNT_UNIT > model->ensemble.total[lesson->spam] / 2;
}

/* Gives the receipt's flags for it. */
static uint32_t remember(struct schooling *schooling, const struct lesson *lesson, int units,
                         double strength)
{
    uint16_t serial = (uint16_t)schooling->remembered[lesson->spam]++;
    schooling->memories[lesson->spam][serial % MEMORY_SIZE] = (struct memory){
        .ref = lesson->ref,
        .serial = serial,
        .units = (uint8_t)units,
        .strength = (uint8_t)(strength * UINT8_MAX),
    };
    return RECEIPT_REMEMBERED | (uint32_t)serial << RECEIPT_SERIAL_SHIFT;
}

/* Shows the perceptron an earlier lesson again, in turn, as if naive Bayes had never seen it. */
static bool rehearse(struct model *model, bool spam, const struct recall *recall)
{
    struct schooling *schooling = &model->schooling;
    uint64_t count = schooling->remembered[spam];
    if (count == 0 || recall == NULL)
        return true;
    uint64_t back = schooling->rehearsed[spam]++ % (count < MEMORY_SIZE ? count : MEMORY_SIZE);
    struct memory *memory = &schooling->memories[spam][(count - 1 - back) % MEMORY_SIZE];
    const struct features *features =
        memory->strength > 0 ? recall->features(recall->context, memory->ref) : NULL;
    if (features == NULL)
        return true;
    struct change own = { .spam = spam, .units = REHEARSAL_COPIES * memory->units };
    struct reading reading = ensemble_read(&model->ensemble, features, &own);
    double step = step_to(REHEARSAL_MARGIN, reading.score, spam) * memory->strength / UINT8_MAX;
    struct change change = { .spam = spam, .step = (float)(sign_of(spam) * step) };
    memory->step += change.step;
    return step == 0 || ensemble_add(&model->ensemble, &reading, change);
}

/* A long run of one class would drag the perceptron along, so the other class gets its say:
 * twice, while it has more lessons to catch up on. */
static bool counterweigh(struct model *model, bool spam, const struct recall *recall)
{
    const uint64_t *remembered = model->schooling.remembered;
    bool twice = remembered[!spam] > remembered[spam];
    return rehearse(model, !spam, recall) && (!twice || rehearse(model, !spam, recall));
}

static struct change change_for(const struct model *model, const struct lesson *lesson,
                                struct model_score score, double strength, bool in_run)
{
    double sign = sign_of(lesson->spam), step;
    if (lesson->weak)
        step = fmin(step_to(WEAK_MARGIN, score, lesson->spam), WEAK_MAX_STEP);
    else
        step = step_to(1, score, lesson->spam) / (1 + NOISE_CAUTION * noise_of(model, lesson));
    /* In a run, naive Bayes is sure only because it has not heard the other side. */
    bool counts = in_run || sign * score.bayes < BAYES_MARGIN;
    return (struct change){ .spam = lesson->spam,
                            .units = counts ? (int)lround(COUNT_UNIT * strength) : 0,
                            .step = (float)(sign * step * strength) };
}

bool model_learn(struct model *model, struct reading *reading, const struct lesson *lesson,
                 const struct recall *recall, struct receipt *receipt)
{
    struct schooling *schooling = &model->schooling;
    struct model_score score = model_read(model, reading);
    int32_t run = extend_run(schooling, lesson->spam);
    bool in_run = run > REHEARSAL_RUN;
    double belief =
        in_run && is_sorted(model, lesson, run) ? 1 : belief_in(model, lesson, score.score);
    double strength =
        lesson->weight * fmax(belief, lesson->unbiased ? MIN_BELIEF_IMPORT : MIN_BELIEF_REPORT);
    struct change change = change_for(model, lesson, score, strength, in_run);
    if (lesson->unbiased && run <= MEASURING_RUN && experience(model) >= MEASURING_EXPERIENCE)
        measure(schooling, lesson->spam, score.score, belief);

    *receipt = (struct receipt){ 0 };
    if (!ensemble_add(&model->ensemble, reading, change))
        return false;
    receipt->step = change.step;
    receipt->flags = (uint32_t)change.units | (lesson->spam ? RECEIPT_SPAM : 0);
    /* Weak lessons expire, and a replay must find what the first pass found. */
    if (!lesson->weak && belief > 0.5)
        receipt->flags |= remember(schooling, lesson, change.units, strength);

    return !in_run || counterweigh(model, lesson->spam, recall);
}

bool model_is_crowded(const struct model *model)
{
    return model->ensemble.table.count > model->schooling.max_features;
}

void model_thin(struct model *model)
{
    if (!model_is_crowded(model))
        return;
    size_t cap = model->schooling.max_features;
    feature_table_evict(&model->ensemble.table, cap - cap / EVICTED_PART);
    model->ensemble.edition++;
}

void model_unlearn(struct model *model, const struct features *features,
                   const struct receipt *receipt)
{
    struct change change = { .spam = receipt->flags & RECEIPT_SPAM,
                             .units = (int)(receipt->flags & RECEIPT_UNITS),
                             .step = receipt->step };
    uint16_t serial = (uint16_t)(receipt->flags >> RECEIPT_SERIAL_SHIFT);
    struct memory *memory = &model->schooling.memories[change.spam][serial % MEMORY_SIZE];
    if ((receipt->flags & RECEIPT_REMEMBERED) && memory->serial == serial) {
        change.step += memory->step;
        *memory = (struct memory){ 0 };
    }
    struct reading reading = ensemble_read(&model->ensemble, features, &change);
    ensemble_subtract(&model->ensemble, &reading, change);
}

struct model_size model_size(const struct model *model)
{
    const struct feature_table *table = &model->ensemble.table;
    return (struct model_size){ table->count,
                                sizeof *model + table->capacity * sizeof *table->slots };
}

bool model_save(const struct model *model, FILE *out)
{
    return fwrite(&model->schooling, sizeof model->schooling, 1, out) == 1 &&
           fwrite(model->ensemble.total, sizeof model->ensemble.total, 1, out) == 1 &&
           feature_table_save(&model->ensemble.table, out);
}

static bool is_possible(const struct model *model)
{
    const struct schooling *schooling = &model->schooling;
    return schooling->max_features <= MAX_FEATURES && schooling->noise > 0 &&
           schooling->noise < 1 && schooling->run >= -MAX_RUN && schooling->run <= MAX_RUN &&
           model->ensemble.total[0] <= UINT16_MAX && model->ensemble.total[1] <= UINT16_MAX &&
           calibration_is_possible(&schooling->calibration);
}

struct model *model_load(FILE *in)
{
    struct model *model = model_new(0);
    if (model != NULL && fread(&model->schooling, sizeof model->schooling, 1, in) == 1 &&
        fread(model->ensemble.total, sizeof model->ensemble.total, 1, in) == 1 &&
        is_possible(model) &&
        feature_table_load(&model->ensemble.table, in, model->schooling.max_features))
        return model;
    model_free(model);
    return NULL;
}
