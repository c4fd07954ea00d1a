#include "filter/inference.h"

#include "base/when.h"
#include "filter/expiry.h"
#include "filter/query.h"
#include "filter/unreported.h"
#include "policy/inference.h"

/* One run adds at most this part of silence.max_entries. */
#define RUN_ONE_IN 10

/* A young site learns anew after so many scans, and one more for each so many hams that it has. */
#define URGENT_SCANS 20
#define URGENT_HAMS 8

/* Where a batch's entry notes each pass's progress, so that no node or restart looks at a scan
 * twice, and a batch that was undone is not learned again. */
static const char *const progress_names[PASS_COUNT] = { "fresh", "unreported", "until" };

struct inference_run {
    struct filter *filter;
    int64_t now;
    struct inference_progress progress;
    struct weak_labels weak;
    size_t room, ham_lacking;
    const struct inference *const *ways; /* of this pass, in order, ending with NULL */
    struct features features;
};

static void infer(struct inference_run *run, const struct inference *way,
                  const struct scan_record *scan)
{
    struct state *state = run->filter->core.state;
    struct filter_view view = filter_view_open(state);
    const char *user = weak_labels_open_to(&run->weak, view.learned, scan)
                           ? way->teacher(view.learned, scan, run->now)
                           : NULL;
    filter_view_close(state, &view);
    if (user == NULL)
        return;
    struct sample *sample = filter_unpack(run->filter, scan->sample);
    if (sample != NULL && !(sample->flags & (SAMPLE_EMPTY | SAMPLE_GTUBE)) &&
        filter_tokenize(run->filter, sample, &run->features, NULL, NULL)) {
        struct tokenized message = { sample, .score.features = &run->features };
        view = filter_view_open(state);
        struct scoring scoring = scoring_start(&view, &message, true);
        const struct feedback_request request = { user, way->label(&scoring, scan, user), sample,
                                                  .source = way->source };
        filter_view_close(state, &view);
        if (request.label != LABEL_NONE)
            weak_labels_offer(&run->weak, &request, &run->features, scan);
    }
    sample_free(sample);
}

static bool consider_scan(void *context, const struct scan_record *scan)
{
    struct inference_run *run = context;
    for (const struct inference *const *way = run->ways; *way != NULL; way++)
        infer(run, *way, scan);
    return run->weak.labels.count < run->weak.room && !run->filter->core.stopping;
}

static bool run_pass(struct inference_run *run, enum inference_pass pass, int64_t until,
                     struct error *err)
{
    static const struct inference *const ways[PASS_COUNT][3] = {
        [PASS_FRESH] = { &from_trap, &from_upstream },
        [PASS_UNREPORTED] = { &from_unreported },
        [PASS_SILENCE] = { &from_silence },
    };
    int64_t since = run->progress.until[pass];
    const struct history_query due = { .since = since, .until = until, .oldest_first = true };
    if (until <= since)
        return true;
    run->ways = ways[pass];
    run->progress.until[pass] = until;
    /* What does not fit is passed over, so the first pass must leave room for the others. */
    run->weak.room = pass == PASS_FRESH ? (run->room + 1) / 2 : run->room;
    return filter_read_history(run->filter, &due, consider_scan, run, err) &&
           (pass != PASS_UNREPORTED ||
            unreported_offer_ham(&run->weak, since, until, run->ham_lacking, err));
}

/* A time that was noted while the clock was ahead would stop the job until then. */
static int64_t unless_future(const struct inference_run *run, int64_t time)
{
    return time > run->now + WHEN_CLOCKS_DIFFER ? 0 : time;
}

static bool read_progress(struct inference_run *run, struct error *err)
{
    const struct ledger_query last_batch = { .kinds = 1 << ENTRY_BATCH,
                                             .sources = WEAK_SOURCES,
                                             .newest_first = true };
    int64_t batch;
    json_t *data;
    if (!filter_ledger_first(run->filter, last_batch, &batch, &data, err))
        return false;
    for (size_t pass = 0; pass < PASS_COUNT; pass++) {
        int64_t own = unless_future(run, run->progress.until[pass]);
        int64_t noted = unless_future(run, entry_number(data, progress_names[pass]));
        run->progress.until[pass] = noted > own ? noted : own;
    }
    json_decref(data);
    return true;
}

static bool teach(struct inference_run *run, size_t cap, struct error *err)
{
    json_t *progress = json_object();
    bool ok = true;
    for (size_t pass = 0; ok && pass < PASS_COUNT; pass++)
        ok = json_object_set_new(progress, progress_names[pass],
                                 json_integer(run->progress.until[pass])) == 0 ||
             error_no_memory(err);
    ok = ok && expiry_make_room(run->filter, run->weak.labels.count, cap, err) &&
         weak_labels_teach(&run->weak, progress, err);
    json_decref(progress);
    return ok;
}

static bool has_new_mail(const struct filter *filter, const struct learned_counts *counts)
{
    return filter->scanned - filter->inference.scanned >=
           URGENT_SCANS + counts->site[LABEL_HAM] / URGENT_HAMS;
}

static bool finds_fresh_spam(const struct config *config)
{
    return config->policy.upstream || config->learning.traps[0] != '\0';
}

bool inference_is_urgent(struct filter *filter)
{
    struct filter_view view = filter_view_open(filter->core.state);
    const struct config *config = &view.settings->config;
    bool urgent =
        has_new_mail(filter, &view.learned->counts) &&
        ((config->silence.enabled && ham_lacking(&view.learned->counts, &config->policy) > 0) ||
         (finds_fresh_spam(config) && !is_mature(&view)));
    filter_view_close(filter->core.state, &view);
    return urgent;
}

static bool collect(struct inference_run *run, const struct config *config, struct error *err)
{
    const struct learned_counts counts = state_counts(run->filter->core.state);
    const struct config_silence *silence = &config->silence;
    run->ham_lacking = silence->enabled ? ham_lacking(&counts, &config->policy) : 0;
    bool wants_ham = run->ham_lacking > 0 && has_new_mail(run->filter, &counts);
    if (wants_ham || run->ham_lacking == 0)
        run->progress.scanned = run->filter->scanned;
    return read_progress(run, err) &&
           (!finds_fresh_spam(config) || run_pass(run, PASS_FRESH, run->now, err)) &&
           (!wants_ham || run_pass(run, PASS_UNREPORTED, run->now, err)) &&
           (!silence->enabled || run_pass(run, PASS_SILENCE, run->now - silence->grace + 1, err));
}

bool filter_infer_labels(struct filter *filter, size_t *learned, struct error *err)
{
    struct settings *settings = state_settings(filter->core.state);
    size_t cap = (size_t)settings->config.silence.max_entries;
    struct inference_run run = { filter, filter_now(filter), filter->inference,
                                 .weak = weak_labels_start(filter),
                                 .room = (cap + RUN_ONE_IN - 1) / RUN_ONE_IN };
    bool ok = revision_begin(filter->core.rebuilder, err) &&
              collect(&run, &settings->config, err) &&
              (!filter->core.stopping || error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping")) &&
              (run.weak.labels.count == 0 || teach(&run, cap, err));
    revision_end(filter->core.rebuilder);
    if (ok)
        filter->inference = run.progress;
    *learned = ok ? run.weak.labels.count : 0;
    weak_labels_free(&run.weak);
    features_free(&run.features);
    settings_release(settings);
    return ok;
}
