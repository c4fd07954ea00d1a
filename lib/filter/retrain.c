/* Retraining with the configured settings, after a test on the newest labelled mail. */
#include <malloc.h>
#include <math.h>

#include "base/log.h"
#include "filter/knowledge/replay.h"
#include "filter/revise.h"
#include "filter/revision.h"
#include "model/measure.h"

/* The test is the newest fifth of the labels, within these bounds. */
enum {
    TEST_ONE_IN = 5,
    MIN_TEST = 20,
    MAX_TEST = 2000,
};

struct test {
    int64_t first, last; /* entry numbers */
    size_t count;
    struct buf rows; /* of struct scored */
};

static bool widen_test(void *context, const struct entry *entry)
{
    struct test *test = context;
    test->first = entry->seq;
    if (test->last == 0)
        test->last = entry->seq;
    return true;
}

static void judge_first(void *context, const struct knowledge *knowledge, const struct entry *entry,
                        const struct features *features)
{
    struct test *test = context;
    if (entry->seq < test->first || entry->seq > test->last || entry->source == SOURCE_SILENCE)
        return;
    const struct scored row = { model_score(knowledge->model, features).score,
                                entry->label == LABEL_SPAM };
    buf_add(&test->rows, &row, sizeof row);
}

/* Sets *error to the (1-ROCA)% of a model made by this recipe. */
static bool take_test(struct filter *filter, struct tutor *tutor, const struct recipe *recipe,
                      struct test *test, double *error, struct error *err)
{
    const struct replay replay = { *recipe, INT64_MAX, .watch = judge_first, .context = test,
                                   .cancel = &filter->stopping };
    buf_clear(&test->rows);
    struct knowledge *knowledge = replay_rebuild(tutor, &replay, err);
    bool ok = knowledge != NULL && (!test->rows.failed || error_no_memory(err));
    knowledge_free(knowledge);
    malloc_trim(0); /* the rebuild that follows runs on another thread, with another heap */
    test->count = test->rows.len / sizeof(struct scored);
    *error = measure_roca_error((const void *)test->rows.data, test->count);
    return ok;
}

static bool compare_recipes(struct filter *filter, const struct recipe *old,
                            const struct recipe *new, struct retrain_result *result,
                            struct error *err)
{
    struct filter_status status;
    filter_status(filter, &status);
    size_t size = (size_t)(status.learned[LABEL_SPAM] + status.learned[LABEL_HAM]) / TEST_ONE_IN;
    if (size < MIN_TEST)
        return true;

    const struct ledger_query newest = { .kinds = 1 << ENTRY_FEEDBACK,
                                         .sources = 1 << SOURCE_REPORT | 1 << SOURCE_IMPORT,
                                         .limit = size < MAX_TEST ? size : MAX_TEST,
                                         .newest_first = true,
                                         .without_samples = true };
    struct test test = { 0 };
    struct tutor tutor;
    double old_error = NAN, new_error = NAN;
    bool ok = filter_tutor_open(filter, &tutor, err) &&
              ledger_read(tutor.store, &newest, widen_test, &test, err) &&
              take_test(filter, &tutor, new, &test, &new_error, err);
    if (recipe_equal(old, new))
        old_error = new_error;
    else
        ok = ok && take_test(filter, &tutor, old, &test, &old_error, err);
    filter_tutor_close(&tutor);
    buf_free(&test.rows);
    if (ok && !isnan(old_error) && !isnan(new_error))
        *result = (struct retrain_result){ .tested = test.count,
                                           .old_error = old_error,
                                           .new_error = new_error };
    return ok;
}

bool filter_retrain(struct filter *filter, bool force, struct retrain_result *result,
                    struct error *err)
{
    *result = (struct retrain_result){ 0 };
    bool ok = revision_begin(filter, err);
    struct recipe old = court_open(filter).knowledge->recipe;
    struct recipe new = recipe_from_config(&filter->config, filter_now(filter));
    court_close(filter);

    ok = ok && compare_recipes(filter, &old, &new, result, err);
    if (ok && (force || result->new_error <= result->old_error))
        ok = result->promoted = revision_commit(filter, NULL, NULL, &new, err);
    result->entries = court_open(filter).knowledge->opinions.count;
    court_close(filter);
    revision_end(filter);
    if (ok)
        log_event(LOG_LEVEL_INFO, "retrain", "promoted=%d tested=%zu old_error=%.4f new_error=%.4f",
                  result->promoted, result->tested, result->old_error, result->new_error);
    return ok;
}
