/* Retraining with the configured settings, after a test on the newest labelled mail. */
#include <math.h>

#include "base/heap.h"
#include "base/log.h"
#include "filter/core/rebuild.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/revise.h"

/* The test is the newest fifth of the labels, within these bounds. */
enum {
    TEST_ONE_IN = 5,
    MIN_TEST = 20,
    MAX_TEST = 2000,
};

struct test {
    int64_t first, last; /* entry numbers */
    ARRAY_OF(struct scored) rows;
};

static bool widen_test(void *context, const struct entry *entry)
{
    struct test *test = context;
    test->first = entry->seq;
    if (test->last == 0)
        test->last = entry->seq;
    return true;
}

static void score_unlearned(void *context, const struct learned *learned, const struct entry *entry,
                            const struct features *features)
{
    struct test *test = context;
    if (entry->seq >= test->first && entry->seq <= test->last && !source_is_weak(entry->source))
        array_add(&test->rows,
                  (struct scored){
                      model_score(learned->model, features,
                                  learned_viewer(learned, learned_user(learned, entry->user)))
                          .score,
                      entry->label == LABEL_SPAM });
}

/* Sets *error to the (1-ROCA)% of a model with these settings. */
static bool run_test(struct filter *filter, const struct learner_settings *settings,
                     struct test *test, double *error, struct error *err)
{
    struct replay replay = {
        *settings,
        { .rebuilt_at = INT64_MAX, .revised_at = INT64_MAX, .cutoff = settings->cutoff },
        .watch = score_unlearned,
        .context = test
    };
    test->rows.count = 0;
    replay_lock(filter->core.rebuilder);
    struct learned *learned = rebuild_trial(&filter->core, &replay, err);
    bool ok = learned != NULL && (!test->rows.failed || error_no_memory(err));
    learned_free(learned);
    heap_trim(); /* the rebuild that follows runs on another thread, with another heap */
    replay_unlock(filter->core.rebuilder);
    *error = measure_roca_error(test->rows.items, test->rows.count);
    return ok;
}

static bool compare_settings(struct filter *filter, const struct learner_settings *new,
                             struct retrain_result *result, struct error *err)
{
    const struct learner_settings old = state_learner_settings(filter->core.state);
    const struct learned_counts counts = state_counts(filter->core.state);
    size_t size = (size_t)(counts.learned[LABEL_SPAM] + counts.learned[LABEL_HAM]) / TEST_ONE_IN;
    if (size < MIN_TEST || learner_equal(&old, new))
        return true;

    const struct ledger_query newest = { .kinds = 1 << ENTRY_FEEDBACK,
                                         .sources = 1 << SOURCE_REPORT | 1 << SOURCE_IMPORT,
                                         .limit = size < MAX_TEST ? size : MAX_TEST,
                                         .newest_first = true,
                                         .without_samples = true };
    struct test test = { 0 };
    double old_error = NAN, new_error = NAN;
    bool ok = filter_read_ledger(filter, &newest, widen_test, &test, err) &&
              run_test(filter, new, &test, &new_error, err) &&
              run_test(filter, &old, &test, &old_error, err);
    if (ok && !isnan(old_error) && !isnan(new_error))
        *result = (struct retrain_result){ .tested = test.rows.count,
                                           .old_error = old_error,
                                           .new_error = new_error };
    array_free(&test.rows);
    return ok;
}

static bool append_rebuild(struct writer *writer, void *settings, struct error *err)
{
    return writer_append_rebuild(writer, settings, err);
}

bool filter_retrain(struct filter *filter, bool force, struct retrain_result *result,
                    struct error *err)
{
    *result = (struct retrain_result){ 0 };
    bool ok = rebuilder_wait(filter->core.rebuilder, err) ||
              error_set(err, err->kind, "nothing was changed: %s", err->text);
    struct settings *settings = state_settings(filter->core.state);
    struct learner_settings new = learner_from_config(&settings->config, filter_now(filter));
    settings_release(settings);

    ok = ok && compare_settings(filter, &new, result, err);
    if (ok && (force || result->new_error <= result->old_error))
        ok = result->promoted = writer_change(filter->writer, append_rebuild, &new, err);
    struct filter_view view = filter_view_open(filter->core.state);
    result->entries = view.learned->labels.count;
    filter_view_close(filter->core.state, &view);
    if (ok)
        log_event(LOG_LEVEL_INFO, "retrain", "promoted=%d tested=%zu old_error=%.4f new_error=%.4f",
                  result->promoted, result->tested, result->old_error, result->new_error);
    return ok;
}
