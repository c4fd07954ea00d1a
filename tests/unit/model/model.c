#include "model/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "eval/simulation.h"
#include "model/measure.h"
#include "tests/unit/unit.h"

#define ROOMY 1000000
#define WORDS 40
#define TEST_FIRST 1000000 /* messages from here on are never taught */
#define TEST_COUNT 2000

static uint64_t key = 1;
static const struct viewer everyone = { OWNER_PUBLIC, 1 };

static uint64_t hash_of(uint64_t word)
{
    uint64_t state = word * 1000003 + key * 7;
    return (uint64_t)(simulation_draw(&state) * 0x1p53) << 11 | 1;
}

static bool is_spam(int64_t number)
{
    return number % 2 == 1;
}

/* A made-up message, valid until the next call. Of each place's 50 words, spam leans to the first
 * and ham to the last; one place in four has a word that never comes again. */
static struct features *message(int64_t number)
{
    static struct feature items[WORDS + 100];
    static struct features features;
    uint64_t state = (uint64_t)number << 20;
    for (uint64_t place = 0; place < WORDS; place++) {
        double draw = pow(simulation_draw(&state), 1.6);
        uint64_t word = place * 50 + (uint64_t)(49.99 * (is_spam(number) ? draw : 1 - draw));
        if (place % 4 == 3)
            word = (uint64_t)(number + 1) * 10000 + place;
        items[place] = (struct feature){ hash_of(word), place < 8 ? VIEW_HEADER : VIEW_BODY, 0, 1 };
    }
    features = (struct features){ items, WORDS, COUNT_OF(items), .header_count = 8 };
    return &features;
}

static const struct features *recall_message(void *context, int64_t ref)
{
    (void)context;
    return message(ref);
}

static struct applied_update teach_as(struct model *model, struct example example)
{
    const struct example_source source = { recall_message, NULL };
    struct applied_update applied;
    example.teacher.share = 1;
    if (!model_learn(model, &(struct cached_score){ .features = message(example.ref) }, &example,
                     &source, &applied))
        ck_abort();
    model_prune(model);
    return applied;
}

static void teach(struct model *model, int64_t first, int64_t end, int64_t stride)
{
    for (int64_t i = first; i < end; i += stride)
        teach_as(model, (struct example){ is_spam(i), 1, .unbiased = true, .ref = i });
}

static struct model *taught(size_t max_features, int64_t count)
{
    struct model *model = model_new(max_features);
    teach(model, 0, count, 1);
    return model;
}

static double score_of(const struct model *model, int64_t number)
{
    return model_score(model, message(number), everyone).score;
}

/* Probabilities of new mail, valid until the next call. */
static const struct scored *test(const struct model *model)
{
    static struct scored rows[TEST_COUNT];
    for (int64_t i = 0; i < TEST_COUNT; i++)
        rows[i] = (struct scored){ model_probability(model, score_of(model, TEST_FIRST + i)),
                                   is_spam(i) };
    return rows;
}

/* Frees the model. */
static double error_of(struct model *model)
{
    double error = measure_roca_error(test(model), TEST_COUNT);
    model_free(model);
    return error;
}

START_TEST(an_empty_model_or_message_is_undecided)
{
    struct model *model = model_new(ROOMY);
    ck_assert(score_of(model, 1) == 0);
    ck_assert(model_probability(model, 0) == 0.5);
    teach(model, 0, 50, 1);
    ck_assert(model_score(model, &(struct features){ 0 }, everyone).score == 0);
    model_free(model);
}
END_TEST

START_TEST(it_learns_and_its_probabilities_are_honest)
{
    struct model *model = taught(ROOMY, 3000);
    ck_assert_double_lt(measure_calibration_error(test(model), TEST_COUNT), 0.02);
    ck_assert_double_eq_tol(model_probability(model, model_score_at(model, 0.95)), 0.95, 1e-9);
    ck_assert_double_lt(error_of(model), 1);
}
END_TEST

START_TEST(shares_add_up_to_the_score)
{
    struct model *model = taught(ROOMY, 200);
    double shares[WORDS], sum = 0;
    struct features *features = message(7);
    features->items[WORDS - 1].flags = FEATURE_UNSEEN;
    features->items[WORDS - 2].flags = FEATURE_PAIR;
    model_explain(model, features, everyone, shares);
    for (size_t i = 0; i < WORDS; i++)
        sum += shares[i];
    struct model_score score = model_score(model, features, everyone);
    ck_assert_double_eq_tol(sum, score.bayes + score.perceptron, 1e-5);
    ck_assert_double_eq_tol(score.bayes + score.perceptron + score.unfamiliar, score.score, 1e-12);
    model_free(model);
}
END_TEST

START_TEST(unseen_features_are_not_learned)
{
    struct model *model = model_new(ROOMY);
    struct features *features = message(1);
    struct applied_update applied;
    features->items[WORDS - 1].flags = FEATURE_UNSEEN;
    ck_assert(model_learn(model, &(struct cached_score){ .features = features },
                          &(struct example){ true, 1, .ref = 1 }, &(struct example_source){ 0 },
                          &applied));
    ck_assert_uint_eq(model_size(model).features, WORDS - 1);
    model_free(model);
}
END_TEST

START_TEST(unseen_features_count_only_towards_spam)
{
    struct model *model = taught(ROOMY, 200);
    double plain = score_of(model, TEST_FIRST + 1);
    for (int64_t first = 0; first < 2; first++) {
        /* The word that only one ham, or one spam, had. */
        struct features *features = message(TEST_FIRST + 1);
        for (int64_t i = first; i < 200; i += 2)
            features->items[features->count++] =
                (struct feature){ hash_of((uint64_t)(i + 1) * 10000 + 3), VIEW_BODY, FEATURE_UNSEEN,
                                  1 };
        double padded = model_score(model, features, everyone).score;
        ck_assert(is_spam(first) ? padded > plain : padded == plain);
    }
    model_free(model);
}
END_TEST

static double moved_by(struct example example)
{
    struct model *model = taught(ROOMY, 40);
    double before = score_of(model, example.ref);
    struct applied_update applied = teach_as(model, example);
    double moved = score_of(model, example.ref) - before;
    model_unlearn(model, message(example.ref), &applied, NULL);
    ck_assert_double_eq_tol(score_of(model, example.ref), before, 0.03);
    model_free(model);
    return moved;
}

START_TEST(a_lesson_moves_the_score_by_its_weight_and_can_be_taken_back)
{
    double full = moved_by((struct example){ true, 1, .ref = 41 });
    double light = moved_by((struct example){ true, 0.2F, .ref = 41 });
    ck_assert(light > 0 && light < 0.7 * full);
    ck_assert_double_lt(moved_by((struct example){ false, 1, .ref = 42 }), 0);
}
END_TEST

START_TEST(wrong_labels_do_little_harm)
{
    struct model *model = model_new(ROOMY);
    for (int64_t i = 0; i < 3000; i++)
        teach_as(model,
                 (struct example){ is_spam(i) != (i % 19 == 0), 1, .unbiased = true, .ref = i });
    ck_assert_double_lt(error_of(model), 2 * error_of(taught(ROOMY, 3000)));
}
END_TEST

START_TEST(one_class_after_the_other_ends_like_a_mixture)
{
    struct model *model = model_new(ROOMY);
    bool spam_first = _i & 1, imported = _i & 2;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t i = pass != spam_first; i < 2000; i += 2)
            teach_as(model, (struct example){ is_spam(i), 1, .unbiased = imported, .ref = i });
    size_t right = 0;
    for (int64_t i = 0; i < TEST_COUNT; i++)
        right += (score_of(model, TEST_FIRST + i) > 0) == is_spam(i);
    ck_assert_uint_gt(right, TEST_COUNT * 95 / 100);
    ck_assert_double_lt(error_of(model), 1.25 * error_of(taught(ROOMY, 2000)));
}
END_TEST

START_TEST(the_cap_holds_and_keeps_what_is_useful)
{
    const size_t cap = 5000;
    struct model *model = model_new(cap);
    for (int64_t i = 0; i < 3000; i += 10) {
        teach(model, i, i + 10, 1);
        ck_assert_uint_le(model_size(model).features, cap);
    }
    ck_assert_uint_gt(model_size(model).features, cap / 2);
    ck_assert_double_lt(error_of(model), 1.2 * error_of(taught(ROOMY, 3000)));
}
END_TEST

START_TEST(counts_never_overflow)
{
    ck_assert_double_lt(error_of(taught(5000, 40000)), 1);
}
END_TEST

/* With evictions and rehearsals. */
static struct model *eventful(void)
{
    struct model *model = taught(3000, 500);
    teach(model, 500, 600, 2);
    return model;
}

START_TEST(scores_do_not_depend_on_the_hash_key)
{
    struct model *first = eventful();
    double score = score_of(first, TEST_FIRST);
    key++;
    struct model *second = eventful();
    ck_assert(score_of(second, TEST_FIRST) == score);
    ck_assert_uint_eq(model_size(first).features, model_size(second).features);
    model_free(first);
    model_free(second);
}
END_TEST

static char *saved(const struct model *model, size_t *size)
{
    char *bytes;
    FILE *out = open_memstream(&bytes, size);
    ck_assert(model_save(model, out));
    fputs("next", out);
    fclose(out);
    return bytes;
}

START_TEST(a_loaded_model_goes_on_exactly_as_the_saved_one)
{
    struct model *model = eventful();
    size_t size;
    char *bytes = saved(model, &size);
    FILE *in = fmemopen(bytes, size, "r");
    struct model *loaded = model_load(in);
    ck_assert_ptr_nonnull(loaded);
    ck_assert_int_eq(fgetc(in), 'n');
    for (int i = 0; i < 2; i++) {
        teach(i == 0 ? model : loaded, 600, 700, 2);
        teach(i == 0 ? model : loaded, 700, 1000, 1);
    }
    ck_assert(score_of(model, TEST_FIRST) == score_of(loaded, TEST_FIRST));
    ck_assert(model_probability(model, 0.3) == model_probability(loaded, 0.3));
    fclose(in);
    free(bytes);
    model_free(model);
    model_free(loaded);
}
END_TEST

static bool loads(char *bytes, size_t size)
{
    FILE *in = fmemopen(bytes, size, "r");
    struct model *model = model_load(in);
    bool ok = model != NULL;
    model_free(model);
    fclose(in);
    return ok;
}

START_TEST(a_short_or_impossible_stream_is_refused)
{
    struct model *model = eventful();
    size_t size;
    char *bytes = saved(model, &size);
    size -= strlen("next");
    ck_assert(loads(bytes, size));
    for (size_t cut = 1; cut < size; cut *= 3)
        ck_assert(!loads(bytes, size - cut));
    for (int fill = 0xFF; fill >= 0; fill -= 0xFF) {
        memset(bytes + size - 64, fill, 64);
        ck_assert(!loads(bytes, size));
    }
    memset(bytes, 0xFF, size);
    ck_assert(!loads(bytes, size));
    free(bytes);
    model_free(model);
}
END_TEST

START_TEST(a_kept_reading_follows_every_change)
{
    struct model *model = model_new(2000);
    struct features features = { 0 };
    ck_assert(features_copy(&features, message(TEST_FIRST)));
    struct cached_score kept = { .features = &features };
    for (int64_t i = 0; i < 1000; i++) {
        struct applied_update applied =
            teach_as(model, (struct example){ is_spam(i), 1, .ref = i });
        ck_assert(model_score_cached(model, &kept, everyone).score ==
                  model_score(model, &features, everyone).score);
        if (i % 7 == 0)
            model_unlearn(model, message(i), &applied, NULL);
        ck_assert(model_score_cached(model, &kept, everyone).score ==
                  model_score(model, &features, everyone).score);
    }
    features_free(&features);
    model_free(model);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, an_empty_model_or_message_is_undecided);
    tcase_add_test(tests, it_learns_and_its_probabilities_are_honest);
    tcase_add_test(tests, shares_add_up_to_the_score);
    tcase_add_test(tests, unseen_features_are_not_learned);
    tcase_add_test(tests, unseen_features_count_only_towards_spam);
    tcase_add_test(tests, a_lesson_moves_the_score_by_its_weight_and_can_be_taken_back);
    tcase_add_test(tests, a_kept_reading_follows_every_change);
    tcase_add_test(tests, wrong_labels_do_little_harm);
    tcase_add_loop_test(tests, one_class_after_the_other_ends_like_a_mixture, 0, 4);
    tcase_add_test(tests, the_cap_holds_and_keeps_what_is_useful);
    tcase_add_test(tests, counts_never_overflow);
    tcase_add_test(tests, scores_do_not_depend_on_the_hash_key);
    tcase_add_test(tests, a_loaded_model_goes_on_exactly_as_the_saved_one);
    tcase_add_test(tests, a_short_or_impossible_stream_is_refused);
}
