#include "model/ensemble.h"

#include <math.h>
#include <string.h>

#define SMOOTHING 0.08F
#define CONTRAST 0.7F        /* how much a feature's log ratio adds to its perceptron input */
#define HEADER_EMPHASIS 0.45 /* header features repeat each other more than words do */
#define PAIR_BAYES 1.3F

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

/* What the reading shows of a block's entries. */
struct block {
    int ham[BLOCK], spam[BLOCK], pair[BLOCK], own[BLOCK], known[BLOCK];
    unsigned rank[BLOCK];
};

/* Goes through features in order. */
struct walk {
    const struct ensemble_reading *reading;
    struct feature_span span;
    float per_unit[2], smoothing;
    unsigned rank[SCORED_VIEWS];
    struct block block; /* past the last feature it has zeros, or what an earlier one left */
    /* The block in hand, before its views are scaled. Naive Bayes takes the mean of the log ratios,
     * weighted by emphasis. */
    float emphasis[BLOCK], ratio[BLOCK], input[BLOCK], weight[BLOCK];
    float damping[BLOCK], known[BLOCK], own[BLOCK];
};

static void walk_start(struct walk *walk, const struct ensemble_reading *reading,
                       struct feature_span span)
{
    const struct ensemble *ensemble = reading->ensemble;
    float total[2];
    for (int spam = 0; spam < 2; spam++) {
        float deducted = reading->deductions != NULL ? (float)reading->deductions->units[spam] : 0;
        float left = (float)ensemble->total[spam] - (float)reading->left_out[spam] - deducted;
        total[spam] = fmaxf(0, left) + COUNT_UNIT;
    }
    walk->reading = reading;
    walk->span = span;
    walk->per_unit[0] = 1 / total[0];
    walk->per_unit[1] = 1 / total[1];
    walk->smoothing = SMOOTHING * COUNT_UNIT / (total[0] + total[1]);
    memset(walk->rank, 0, sizeof walk->rank);
    walk->block = (struct block){ 0 };
    for (size_t i = 0; i < BLOCK && i < span.count; i++)
        feature_table_prefetch(&ensemble->table, span.items[i].hash);
}

static inline unsigned view_of(const struct feature *feature)
{
    return (feature->flags & FEATURE_UNSEEN) && feature->view == VIEW_BODY ? VIEW_UNSEEN
                                                                           : feature->view;
}

/* The table and the owner come by value, so that they stay in registers. */
static inline void look_up(struct walk *walk, struct feature_table table, unsigned owner,
                           const struct feature *feature, size_t i)
{
    struct block *block = &walk->block;
    const struct table_entry *entry = feature_table_find(&table, feature->hash);
    int own = (entry_owner(entry) == owner) & (owner != OWNER_NOBODY);
    int shown = own | (entry_owner(entry) == OWNER_PUBLIC);
    block->ham[i] = shown * entry->count[false];
    block->spam[i] = entry->count[true];
    walk->weight[i] = (float)shown * entry->weight;
    block->own[i] = own;
    if (owner != OWNER_NOBODY && (entry->tag & TAG_ASIDE)) {
        entry = feature_table_find(&table, aside_hash(feature->hash, owner));
        block->ham[i] += entry->count[false];
        walk->weight[i] += entry->weight;
    }
    block->pair[i] = (feature->flags & FEATURE_PAIR) != 0;
}

/* Gives the number of features in it. */
static size_t walk_block(struct walk *walk, size_t first)
{
    const struct ensemble_reading *reading = walk->reading;
    const struct feature *items = walk->span.items + first;
    size_t left = walk->span.count - first, count = left < BLOCK ? left : BLOCK;
    const struct feature_table table = reading->ensemble->table;
    const unsigned owner = reading->owner;
    struct block *block = &walk->block;
    for (size_t i = 0; i < count; i++) {
        if (i + BLOCK < left)
            feature_table_prefetch(&table, items[i + BLOCK].hash);
        look_up(walk, table, owner, &items[i], i);
    }
    for (size_t i = 0; !walk->span.even && i < count; i++)
        block->rank[i] = walk->rank[view_of(&items[i])]++;
    for (size_t i = 0; reading->deductions != NULL && i < count; i++) {
        const struct deduction *deduction = deduction_for(reading->deductions, items[i].hash);
        block->ham[i] -= deduction->units[false];
        block->spam[i] -= deduction->units[true];
        walk->weight[i] -= deduction->weight;
    }
    const int out_ham = reading->left_out[false], out_spam = reading->left_out[true];
    /* GCC turns a choice that feeds float arithmetic into a branch, and then does not vectorize. */
    for (size_t i = 0; i < BLOCK; i++) {
        block->ham[i] = block->ham[i] > out_ham ? block->ham[i] - out_ham : 0;
        block->spam[i] = block->spam[i] > out_spam ? block->spam[i] - out_spam : 0;
        block->known[i] = block->ham[i] + block->spam[i] > 0;
    }
    for (size_t i = 0; i < BLOCK; i++) {
        int ham = block->ham[i], spam = block->spam[i];
        float early = early_emphasis(block->rank[i]);
        float ratio = plain_log(((float)spam * walk->per_unit[true] + walk->smoothing) /
                                ((float)ham * walk->per_unit[false] + walk->smoothing));
        walk->ratio[i] = ratio;
        walk->emphasis[i] = early * (1 + (PAIR_BAYES - 1) * (float)block->pair[i]);
        walk->input[i] = plain_input(early, block->pair[i]) * (1 + CONTRAST * fabsf(ratio));
        walk->damping[i] = damping((float)(ham + spam) / COUNT_UNIT);
        walk->known[i] = (float)block->known[i];
        walk->own[i] = (float)block->own[i];
    }
    return count;
}

static inline void add_term(struct view_sums *sums, const struct walk *walk, size_t i)
{
    float ratio = walk->emphasis[i] * walk->ratio[i], product = walk->input[i] * walk->weight[i];
    float square = walk->input[i] * walk->input[i];
    sums->emphasis += walk->emphasis[i];
    sums->ratio += ratio;
    sums->square += square;
    sums->damped += square * walk->damping[i];
    sums->product += product;
    sums->known += walk->emphasis[i] * walk->known[i];
    sums->own_ratio += ratio * walk->own[i];
    sums->own_product += product * walk->own[i];
    sums->count++;
}

void ensemble_sum(const struct ensemble_reading *reading, struct feature_span span,
                  struct view_sums *sums)
{
    struct walk walk;
    /* The view seldom changes, so its sums can stay in registers. */
    unsigned view = VIEW_BODY;
    struct view_sums current = sums[view];
    walk_start(&walk, reading, span);
    for (size_t first = 0; first < span.count; first += BLOCK)
        for (size_t i = 0, count = walk_block(&walk, first); i < count; i++) {
            if (view_of(&span.items[first + i]) != view) {
                sums[view] = current;
                view = view_of(&span.items[first + i]);
                current = sums[view];
            }
            add_term(&current, &walk, i);
        }
    sums[view] = current;
}

void view_sums_add(struct view_sums *sums, const struct view_sums *more)
{
    sums->emphasis += more->emphasis;
    sums->ratio += more->ratio;
    sums->square += more->square;
    sums->damped += more->damped;
    sums->product += more->product;
    sums->known += more->known;
    sums->own_ratio += more->own_ratio;
    sums->own_product += more->own_product;
    sums->count += more->count;
}

static void join_view(struct joined *joined, int view, const struct view_sums *sums,
                      double bayes_share, double input_share)
{
    float bayes_scale = (float)(bayes_share / sums->emphasis);
    float input_scale = (float)sqrt(input_share / sums->square);
    float bayes = bayes_scale * sums->ratio, perceptron = input_scale * sums->product;
    if (view == VIEW_UNSEEN && bayes + perceptron <= 0)
        return;
    joined->bayes_scale[view] = bayes_scale;
    joined->input_scale[view] = input_scale;
    joined->bayes += bayes;
    joined->perceptron += perceptron;
    if (view == VIEW_UNSEEN)
        return;
    joined->own_bayes += bayes_scale * sums->own_ratio;
    joined->own_perceptron += input_scale * sums->own_product;
    joined->known += bayes_scale * sums->known;
    joined->reach += input_scale * input_scale * sums->damped;
}

/* Each view gets a share of the score by the root of its size. The unseen one comes on top. */
struct joined ensemble_join(const struct view_sums *sums)
{
    struct joined joined = { 0 };
    const double roots[] = { [VIEW_HEADER] = HEADER_EMPHASIS * sqrt(sums[VIEW_HEADER].count),
                             [VIEW_BODY] = sqrt(sums[VIEW_BODY].count) };
    double seen = roots[VIEW_HEADER] + roots[VIEW_BODY], unseen = sqrt(sums[VIEW_UNSEEN].count);
    for (int view = VIEW_HEADER; view <= VIEW_BODY; view++)
        if (sums[view].count > 0)
            join_view(&joined, view, &sums[view], roots[view] / seen, roots[view] / seen);
    if (unseen > 0) {
        double share = unseen / (seen + unseen);
        join_view(&joined, VIEW_UNSEEN, &sums[VIEW_UNSEEN], share, share * share);
    }
    return joined;
}

struct joined ensemble_score(const struct ensemble_reading *reading, struct feature_span span)
{
    struct view_sums sums[SCORED_VIEWS] = { 0 };
    ensemble_sum(reading, span, sums);
    return ensemble_join(sums);
}

void ensemble_explain(const struct ensemble_reading *reading, struct feature_span span,
                      double *shares)
{
    const struct joined joined = ensemble_score(reading, span);
    struct walk walk;
    walk_start(&walk, reading, span);
    for (size_t first = 0; first < span.count; first += BLOCK)
        for (size_t i = 0, count = walk_block(&walk, first); i < count; i++) {
            unsigned view = view_of(&span.items[first + i]);
            shares[first + i] = walk.emphasis[i] * walk.ratio[i] * joined.bayes_scale[view] +
                                walk.input[i] * walk.weight[i] * joined.input_scale[view];
        }
}

static void change_feature(struct feature_table *table, uint64_t hash, float weight,
                           const struct ensemble_update *update)
{
    const struct teacher teacher = update->teacher;
    struct table_entry *entry = update->is_new
                                    ? entry_to_teach(table, hash, teacher, update->common)
                                    : entry_taught(table, hash, teacher);
    if (entry == NULL)
        return;
    int count = entry->count[teacher.spam] + update->units;
    entry->weight += weight;
    entry->count[teacher.spam] = (uint16_t)(count < 0            ? 0
                                            : count > UINT16_MAX ? UINT16_MAX
                                                                 : count);
    if (update->change != NULL)
        array_add(&update->change->weights, (struct weight_change){ (uint32_t)hash, weight });
}

static void change_total(struct ensemble *ensemble, bool spam, int units)
{
    int total = (int)ensemble->total[spam] + units;
    ensemble->total[spam] = total > 0 ? (uint32_t)total : 0;
    /* Halving keeps every frequency, and lets newer mail count for more. */
    if (total > UINT16_MAX - COUNT_UNIT) {
        ensemble->total[spam] /= 2;
        feature_table_halve(&ensemble->table, spam);
    }
}

/* A message that teaches nothing still shows which features are in use. */
static void refresh(struct feature_table *table, struct feature_span span)
{
    for (size_t i = 0; i < span.count; i++)
        if (!(span.items[i].flags & FEATURE_UNSEEN))
            feature_table_find(table, span.items[i].hash)->tag &= ~(uint64_t)TAG_AGE;
}

bool ensemble_add(struct ensemble *ensemble, const struct ensemble_reading *reading,
                  struct feature_span span, const struct joined *joined,
                  const struct ensemble_update *update)
{
    if (update->units == 0 && update->step == 0) {
        refresh(&ensemble->table, span);
        return true;
    }
    if (update->is_new && !feature_table_reserve(&ensemble->table, 2 * span.count))
        return false;
    float step = joined->reach > 0 ? update->step / joined->reach : 0;
    struct walk walk;
    walk_start(&walk, reading, span);
    for (size_t first = 0; first < span.count; first += BLOCK)
        for (size_t i = 0, count = walk_block(&walk, first); i < count; i++) {
            const struct feature *feature = &span.items[first + i];
            float input = walk.input[i] * joined->input_scale[feature->view];
            if (!(feature->flags & FEATURE_UNSEEN))
                change_feature(&ensemble->table, feature->hash, step * input * walk.damping[i],
                               update);
        }
    change_total(ensemble, update->teacher.spam, update->units);
    return true;
}
