#include "model/ensemble.h"

#include <math.h>
#include <string.h>

#define SMOOTHING 0.08F
#define CONTRAST 0.7F        /* how much a feature's log ratio adds to its perceptron input */
#define HEADER_EMPHASIS 0.45 /* header features repeat each other more than words do */
#define PAIR_BAYES 1.3F

/* Features are looked up a block at a time, while later ones are fetched from memory. The
 * arithmetic then has no branches, and is vectorized. */
#define BLOCK 16
#define FETCH_AHEAD 24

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
    uint32_t tag[BLOCK], flags[BLOCK]; /* the lower half of the entry's, and the feature's */
    uint16_t count[BLOCK][2];
    int ham[BLOCK], spam[BLOCK], pair[BLOCK], own[BLOCK], known[BLOCK], taken[BLOCK];
    float weight[BLOCK];
};

/* Goes through features in order. A block has those of one view only. */
struct walk {
    const struct ensemble_reading *reading;
    struct feature_span span;
    float per_unit[2], smoothing;
    unsigned rank[SCORED_VIEWS];
    size_t first, count; /* of the block in hand */
    unsigned view;
    struct block block; /* past the last feature it has zeros, or what an earlier one left */
    /* The block before its view is scaled. Naive Bayes takes the mean of the log ratios, weighted
     * by emphasis. Past the last feature, emphasis and input are 0. */
    float emphasis[BLOCK], ratio[BLOCK], input[BLOCK], damping[BLOCK];
};

static void walk_start(struct walk *walk, const struct ensemble_reading *reading,
                       struct feature_span span)
{
    const struct ensemble *ensemble = reading->ensemble;
    float total[2];
    for (int spam = 0; spam < 2; spam++) {
        float deducted = reading->deductions != NULL ? (float)reading->deductions->units[spam] : 0;
        float left = (float)ensemble->total[spam] - (float)reading->left_out[spam] - deducted;
        total[spam] = (left > 0 ? left : 0) + COUNT_UNIT;
    }
    walk->reading = reading;
    walk->span = span;
    walk->per_unit[0] = 1 / total[0];
    walk->per_unit[1] = 1 / total[1];
    walk->smoothing = SMOOTHING * COUNT_UNIT / (total[0] + total[1]);
    memset(walk->rank, 0, sizeof walk->rank);
    walk->first = walk->count = 0;
    walk->block = (struct block){ 0 };
    for (size_t i = 0; i < FETCH_AHEAD && i < span.count; i++)
        feature_table_prefetch(&ensemble->table, span.items[i].hash);
}

static inline unsigned view_of(const struct feature *feature)
{
    return (feature->flags & FEATURE_UNSEEN) && feature->view == VIEW_BODY ? VIEW_UNSEEN
                                                                           : feature->view;
}

/* Takes the next features' entries as they are. All else is left to the vectorized loops. */
static void look_up(struct walk *walk)
{
    const struct feature *items = walk->span.items + walk->first;
    const struct feature_table table = walk->reading->ensemble->table;
    const size_t left = walk->span.count - walk->first, most = left < BLOCK ? left : BLOCK;
    const unsigned owner = walk->reading->owner, view = items->view, flags = items->flags;
    struct block *block = &walk->block;
    size_t count = 0;
    for (; count < most && items[count].view == view &&
           !((items[count].flags ^ flags) & FEATURE_UNSEEN);
         count++) {
        if (count + FETCH_AHEAD < left)
            feature_table_prefetch(&table, items[count + FETCH_AHEAD].hash);
        const struct table_entry *entry = feature_table_find(&table, items[count].hash);
        block->tag[count] = (uint32_t)entry->tag;
        block->weight[count] = entry->weight;
        memcpy(block->count[count], entry->count, sizeof entry->count);
        block->flags[count] = items[count].flags;
        if (owner != OWNER_NOBODY && (entry->tag & TAG_ASIDE))
            feature_table_prefetch(&table, aside_hash(items[count].hash, owner));
    }
    walk->count = count;
    walk->view = view_of(items);
}

/* Others' private features read as unknown, and the reader's own that were set aside are added. */
static void show_to_owner(struct walk *walk)
{
    const unsigned owner = walk->reading->owner;
    const uint32_t reader = owner != OWNER_NOBODY ? owner : UINT32_MAX;
    struct block *block = &walk->block;
    for (size_t i = 0; i < BLOCK; i++) {
        uint32_t holder = block->tag[i] >> TAG_OWNER_SHIFT & UINT16_MAX;
        block->own[i] = holder == reader;
        block->known[i] = block->own[i] | (holder == OWNER_PUBLIC);
        block->ham[i] = block->count[i][false] & -block->known[i];
        block->spam[i] = block->count[i][true];
        block->pair[i] = (block->flags[i] & FEATURE_PAIR) != 0;
    }
    for (size_t i = 0; i < BLOCK; i++)
        block->weight[i] *= (float)block->known[i];
    for (size_t i = 0; owner != OWNER_NOBODY && i < walk->count; i++) {
        if (!(block->tag[i] & TAG_ASIDE))
            continue;
        const struct table_entry *entry =
            feature_table_find(&walk->reading->ensemble->table,
                               aside_hash(walk->span.items[walk->first + i].hash, owner));
        block->ham[i] += entry->count[false];
        block->weight[i] += entry->weight;
    }
}

static void deduct(struct walk *walk)
{
    const struct ensemble_reading *reading = walk->reading;
    struct block *block = &walk->block;
    for (size_t i = 0; reading->deductions != NULL && i < walk->count; i++) {
        const struct deduction *deduction =
            deduction_for(reading->deductions, walk->span.items[walk->first + i].hash);
        block->ham[i] -= deduction->units[false];
        block->spam[i] -= deduction->units[true];
        block->weight[i] -= deduction->weight;
    }
    const int out_ham = reading->left_out[false], out_spam = reading->left_out[true];
    const int count = (int)walk->count;
    /* GCC turns a choice that feeds float arithmetic into a branch, and then does not vectorize. */
    for (int i = 0; i < BLOCK; i++) {
        block->ham[i] = block->ham[i] > out_ham ? block->ham[i] - out_ham : 0;
        block->spam[i] = block->spam[i] > out_spam ? block->spam[i] - out_spam : 0;
        block->known[i] = block->ham[i] + block->spam[i] > 0;
        block->taken[i] = i < count;
    }
}

/* Moves on to the next block. False after the last. */
static bool walk_on(struct walk *walk)
{
    walk->first += walk->count;
    if (walk->first == walk->span.count)
        return false;
    look_up(walk);
    show_to_owner(walk);
    deduct(walk);
    const struct block *block = &walk->block;
    const unsigned rank = walk->rank[walk->view], ranked = walk->span.even ? 0 : ~0U;
    walk->rank[walk->view] += walk->count;
    for (unsigned i = 0; i < BLOCK; i++) {
        int ham = block->ham[i], spam = block->spam[i];
        float early = (float)block->taken[i] * early_emphasis((rank + i) & ranked);
        float ratio = plain_log(((float)spam * walk->per_unit[true] + walk->smoothing) /
                                ((float)ham * walk->per_unit[false] + walk->smoothing));
        walk->ratio[i] = ratio;
        walk->emphasis[i] = early * (1 + (PAIR_BAYES - 1) * (float)block->pair[i]);
        walk->input[i] = plain_input(early, block->pair[i]) * (1 + CONTRAST * fabsf(ratio));
        walk->damping[i] = damping((float)(ham + spam) / COUNT_UNIT);
    }
    return true;
}

/* Each sum is kept in four parts, which is what one vector instruction adds. */
#define PARTS 4

struct partial_sums {
    float emphasis[PARTS], ratio[PARTS], square[PARTS], damped[PARTS], product[PARTS], known[PARTS],
        own_ratio[PARTS], own_product[PARTS];
    unsigned count;
};

static inline void add_block(struct partial_sums *restrict sums, const struct walk *restrict walk)
{
    const struct block *block = &walk->block;
    for (size_t first = 0; first < walk->count; first += PARTS)
        for (size_t part = 0, i = first; part < PARTS; part++, i++) {
            float ratio = walk->emphasis[i] * walk->ratio[i];
            float product = walk->input[i] * block->weight[i];
            float square = walk->input[i] * walk->input[i];
            sums->emphasis[part] += walk->emphasis[i];
            sums->ratio[part] += ratio;
            sums->square[part] += square;
            sums->damped[part] += square * walk->damping[i];
            sums->product[part] += product;
            sums->known[part] += walk->emphasis[i] * (float)block->known[i];
            sums->own_ratio[part] += ratio * (float)block->own[i];
            sums->own_product[part] += product * (float)block->own[i];
        }
    sums->count += walk->count;
}

static float total_of(const float parts[PARTS])
{
    return (parts[0] + parts[1]) + (parts[2] + parts[3]);
}

void ensemble_sum(const struct ensemble_reading *reading, struct feature_span span,
                  struct view_sums *sums)
{
    struct walk walk;
    walk_start(&walk, reading, span);
    for (bool more = walk_on(&walk); more;) {
        const unsigned view = walk.view;
        struct partial_sums parts = { 0 };
        for (; more && walk.view == view; more = walk_on(&walk))
            add_block(&parts, &walk);
        view_sums_add(&sums[view],
                      &(struct view_sums){
                          total_of(parts.emphasis), total_of(parts.ratio), total_of(parts.square),
                          total_of(parts.damped), total_of(parts.product), total_of(parts.known),
                          total_of(parts.own_ratio), total_of(parts.own_product), parts.count });
    }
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
    for (walk_start(&walk, reading, span); walk_on(&walk);)
        for (size_t i = 0; i < walk.count; i++)
            shares[walk.first + i] =
                walk.emphasis[i] * walk.ratio[i] * joined.bayes_scale[walk.view] +
                walk.input[i] * walk.block.weight[i] * joined.input_scale[walk.view];
}

static inline void change_feature(struct feature_table *table, const struct feature *feature,
                                  float weight, const struct ensemble_update *update)
{
    if (feature->flags & FEATURE_UNSEEN)
        return;
    const uint64_t hash = feature->hash;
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
    /* Most examples are already past the margin. They are only counted, which needs no inputs. */
    for (size_t i = 0; step == 0 && i < span.count; i++) {
        if (i + FETCH_AHEAD < span.count)
            feature_table_prefetch(&ensemble->table, span.items[i + FETCH_AHEAD].hash);
        change_feature(&ensemble->table, &span.items[i], 0, update);
    }
    for (walk_start(&walk, reading, span); step != 0 && walk_on(&walk);)
        for (size_t i = 0; i < walk.count; i++) {
            const struct feature *feature = &span.items[walk.first + i];
            float input = walk.input[i] * joined->input_scale[feature->view];
            change_feature(&ensemble->table, feature, step * input * walk.damping[i], update);
        }
    change_total(ensemble, update->teacher.spam, update->units);
    return true;
}
