#include "model/ensemble.h"

#include <math.h>
#include <string.h>

#define SMOOTHING 0.08F
#define CONTRAST 0.7F        /* how much a feature's log ratio adds to its perceptron input */
#define HEADER_EMPHASIS 0.45 /* header features repeat each other more than words do */
#define RANK_DECAY 0.003F    /* a view's 333rd feature counts half as much as its first */
#define PAIR_BAYES 1.3F
#define PAIR_INPUT 0.6F

/* Features are looked up a block at a time, while the next block is fetched from memory. The
 * arithmetic then has no branches, and is vectorized. */
#define BLOCK 16

/* The natural logarithm to five digits: quicker than logf(), and the same on every machine. */
static inline float plain_log(float x)
{
    const uint32_t one = 0x3F800000, mantissa_bits = 23;
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    float exponent = (float)((int)(bits >> mantissa_bits) - (int)(one >> mantissa_bits));
    bits = (bits & ((1U << mantissa_bits) - 1)) | one;
    memcpy(&x, &bits, sizeof x);
    float t = (x - 1) / (x + 1), square = t * t; /* ln x = 2 artanh t */
    return exponent * (float)M_LN2 + 2 * t * (1 + square * (1.0F / 3 + square * 0.2173F));
}

/* Goes through a message's features in order. */
struct walk {
    const struct feature_table *table;
    const struct features *features;
    const struct deduction *deductions;
    float per_unit[2], smoothing;
    int own[2];
    unsigned rank[SCORED_VIEWS];
    /* The block in hand. */
    struct table_entry *entry[BLOCK];
    float emphasis[BLOCK], ratio[BLOCK], input[BLOCK];
};

/* One feature, before its view is scaled. */
struct term {
    struct table_entry *entry;
    float emphasis, ratio; /* naive Bayes takes the mean of the log ratios, so weighted */
    float input;
    unsigned view;
};

static struct walk walk_start(const struct ensemble *ensemble, const struct cached_score *cached)
{
    struct walk walk = { .table = &ensemble->table,
                         .features = cached->features,
                         .deductions = cached->deductions };
    float ham = (float)ensemble->total[0] + COUNT_UNIT;
    float spam = fmaxf(0, (float)ensemble->total[1] - (float)cached->deducted_units) + COUNT_UNIT;
    walk.per_unit[0] = 1 / ham;
    walk.per_unit[1] = 1 / spam;
    walk.smoothing = SMOOTHING * COUNT_UNIT / (ham + spam);
    walk.own[cached->own.spam] = cached->own.units;
    for (size_t i = 0; i < BLOCK && i < walk.features->count; i++)
        feature_table_prefetch(walk.table, walk.features->items[i].hash);
    return walk;
}

static inline int others_count(const struct walk *walk, const struct table_entry *entry, bool spam)
{
    int count = entry->count[spam] - walk->own[spam];
    return count > 0 ? count : 0;
}

static inline float frequency(const struct walk *walk, int count, bool spam)
{
    return (float)count * walk->per_unit[spam] + walk->smoothing;
}

static inline unsigned view_of(const struct feature *feature)
{
    return feature->flags & FEATURE_UNSEEN ? VIEW_UNSEEN : feature->view;
}

static void walk_block(struct walk *walk, size_t first)
{
    const struct feature *items = walk->features->items + first;
    size_t left = walk->features->count - first;
    int ham[BLOCK] = { 0 }, spam[BLOCK] = { 0 }, rank[BLOCK] = { 0 }, pair[BLOCK] = { 0 };
    for (size_t i = 0; i < BLOCK && i < left; i++) {
        if (i + BLOCK < left)
            feature_table_prefetch(walk->table, items[i + BLOCK].hash);
        walk->entry[i] = feature_table_find(walk->table, items[i].hash);
        ham[i] = others_count(walk, walk->entry[i], false);
        spam[i] = others_count(walk, walk->entry[i], true);
        pair[i] = (items[i].flags & FEATURE_PAIR) != 0;
        rank[i] = (int)walk->rank[view_of(&items[i])]++;
    }
    for (size_t i = 0; walk->deductions != NULL && i < BLOCK && i < left; i++) {
        int units = walk->deductions[first + i].spam_units;
        spam[i] = spam[i] > units ? spam[i] - units : 0;
    }
    for (size_t i = 0; i < BLOCK; i++) {
        float early = 1 / (1 + RANK_DECAY * (float)rank[i]);
        float ratio = plain_log(frequency(walk, spam[i], true) / frequency(walk, ham[i], false));
        walk->ratio[i] = ratio;
        walk->emphasis[i] = early * (1 + (PAIR_BAYES - 1) * (float)pair[i]);
        walk->input[i] =
            early * (1 + (PAIR_INPUT - 1) * (float)pair[i]) * (1 + CONTRAST * fabsf(ratio));
    }
}

static inline struct term walk_next(struct walk *walk, size_t index)
{
    const struct feature *feature = &walk->features->items[index];
    size_t i = index % BLOCK;
    if (i == 0)
        walk_block(walk, index);
    return (struct term){ walk->entry[i], walk->emphasis[i], walk->ratio[i], walk->input[i],
                          view_of(feature) };
}

static float input_of(const struct cached_score *cached, const struct term *term)
{
    return term->input * cached->input_scale[term->view];
}

struct view_sums {
    float emphasis, ratio, square, product;
};

static void join_view(struct cached_score *cached, int view, const struct view_sums *sums,
                      double bayes_share, double input_share)
{
    float bayes_scale = (float)(bayes_share / sums[view].emphasis);
    float input_scale = (float)sqrt(input_share / sums[view].square);
    float bayes = bayes_scale * sums[view].ratio, perceptron = input_scale * sums[view].product;
    if (view == VIEW_UNSEEN && bayes + perceptron <= 0)
        return;
    cached->bayes_scale[view] = bayes_scale;
    cached->input_scale[view] = input_scale;
    cached->score.bayes += bayes;
    cached->score.perceptron += perceptron;
    cached->score.score = cached->score.bayes + cached->score.perceptron;
}

/* Each view gets a share of the score by the root of its size. The unseen one comes on top. */
static void join_views(struct cached_score *cached, const struct view_sums *sums,
                       const unsigned *sizes)
{
    double roots[VIEW_COUNT] = { [VIEW_HEADER] = HEADER_EMPHASIS * sqrt(sizes[VIEW_HEADER]),
                                 [VIEW_BODY] = sqrt(sizes[VIEW_BODY]) };
    double seen = roots[VIEW_HEADER] + roots[VIEW_BODY], unseen = sqrt(sizes[VIEW_UNSEEN]);
    for (int view = 0; view < VIEW_COUNT; view++)
        if (sizes[view] > 0)
            join_view(cached, view, sums, roots[view] / seen, roots[view] / seen);
    if (sizes[VIEW_UNSEEN] > 0) {
        double share = unseen / (seen + unseen);
        join_view(cached, VIEW_UNSEEN, sums, share, share * share);
    }
}

struct cached_score ensemble_score(const struct ensemble *ensemble, struct cached_score message)
{
    const struct features *features = message.features;
    struct cached_score cached = { features,
                                   true,
                                   ensemble->version,
                                   .own = message.own,
                                   .deductions = message.deductions,
                                   .deducted_units = message.deducted_units };
    struct view_sums sums[SCORED_VIEWS] = { 0 };
    struct walk walk = walk_start(ensemble, &cached);
    for (size_t i = 0; i < features->count; i++) {
        struct term term = walk_next(&walk, i);
        struct view_sums *sum = &sums[term.view];
        sum->emphasis += term.emphasis;
        sum->ratio += term.emphasis * term.ratio;
        sum->square += term.input * term.input;
        sum->product +=
            term.input *
            (term.entry->weight - (cached.deductions != NULL ? cached.deductions[i].weight : 0));
    }
    join_views(&cached, sums, walk.rank);
    return cached;
}

void ensemble_explain(const struct ensemble *ensemble, const struct cached_score *cached,
                      double *shares)
{
    struct walk walk = walk_start(ensemble, cached);
    for (size_t i = 0; i < cached->features->count; i++) {
        struct term term = walk_next(&walk, i);
        shares[i] = term.emphasis * term.ratio * cached->bayes_scale[term.view] +
                    input_of(cached, &term) * term.entry->weight;
    }
}

static void change_entry(struct table_entry *entry, float weight, bool spam, int units)
{
    int count = entry->count[spam] + units;
    entry->weight += weight;
    entry->count[spam] = (uint16_t)(count < 0 ? 0 : count > UINT16_MAX ? UINT16_MAX : count);
}

/* A message that teaches nothing still shows which features are in use. */
static void refresh(struct feature_table *table, const struct features *features)
{
    for (size_t i = 0; i < features->count; i++)
        if (view_of(&features->items[i]) != VIEW_UNSEEN)
            feature_table_find(table, features->items[i].hash)->tag &= ~(uint64_t)TAG_AGE;
}

bool ensemble_add(struct ensemble *ensemble, const struct cached_score *cached,
                  struct model_update change)
{
    if (change.units == 0 && change.step == 0) {
        refresh(&ensemble->table, cached->features);
        return true;
    }
    if (!feature_table_reserve(&ensemble->table, cached->features->count))
        return false;
    ensemble->version++;
    struct walk walk = walk_start(ensemble, cached);
    for (size_t i = 0; i < cached->features->count; i++) {
        struct term term = walk_next(&walk, i);
        if (term.view != VIEW_UNSEEN)
            change_entry(feature_table_put(&ensemble->table, cached->features->items[i].hash),
                         change.step * input_of(cached, &term), change.spam, change.units);
    }
    /* Halving keeps every frequency, and lets newer mail count for more. */
    ensemble->total[change.spam] += (uint32_t)change.units;
    if (ensemble->total[change.spam] > UINT16_MAX - COUNT_UNIT) {
        ensemble->total[change.spam] /= 2;
        feature_table_halve(&ensemble->table, change.spam);
    }
    return true;
}

void ensemble_subtract(struct ensemble *ensemble, const struct cached_score *cached,
                       struct model_update change)
{
    ensemble->version++;
    struct walk walk = walk_start(ensemble, cached);
    for (size_t i = 0; i < cached->features->count; i++) {
        struct term term = walk_next(&walk, i);
        if (term.view != VIEW_UNSEEN && term.entry->tag != 0)
            change_entry(term.entry, -change.step * input_of(cached, &term), change.spam,
                         -change.units);
    }
    uint32_t *total = &ensemble->total[change.spam];
    *total -= *total < (uint32_t)change.units ? *total : (uint32_t)change.units;
}
