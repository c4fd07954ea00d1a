/* The job that learns from silence: it turns verdicts that nobody corrected within the grace period
 * into weak feedback. policy/silence.h says which. */
#include "policy/silence.h"

#include "base/log.h"
#include "filter/expiry.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/sweep.h"

/* One run adds at most this part of silence.max_entries. */
#define RUN_ONE_IN 10

struct candidate {
    struct digest message;
    char user[USER_SIZE];
    enum label label;
    struct sample *sample;
};

struct silence_run {
    struct filter *filter;
    struct features features;
    int64_t now, until;
    struct map candidates;
    size_t room;
    struct entry batch;
};

static bool consider_scan(void *context, const struct scan_record *scan)
{
    struct silence_run *run = context;
    struct state *state = run->filter->core.state;
    const struct digest message = scan_message_key(scan);
    if (!scan->delivered || map_get(&run->candidates, &message) != NULL)
        return true;
    struct filter_view view = filter_view_open(state);
    const struct scan_recipient *recipient = silence_recipient(view.learned, scan, run->now);
    filter_view_close(state, &view);
    struct sample *sample = recipient == NULL ? NULL : filter_unpack(run->filter, scan->sample);
    if (sample == NULL)
        return true;

    enum label label = LABEL_NONE;
    if (!(sample->flags & SAMPLE_EMPTY) &&
        filter_tokenize(run->filter, sample, &run->features, NULL, NULL)) {
        view = filter_view_open(state);
        label = silence_label(view.learned, recipient, &run->features);
        filter_view_close(state, &view);
    }
    /* Silence says nothing for a verdict that a sweep has overturned. */
    if (label != LABEL_NONE && filter_swept_as(run->filter, scan, recipient->user) != LABEL_NONE)
        label = LABEL_NONE;
    struct candidate *candidate = label == LABEL_NONE ? NULL : map_put(&run->candidates, &message);
    if (candidate == NULL) {
        sample_free(sample);
        return true;
    }
    snprintf(candidate->user, sizeof candidate->user, "%s", recipient->user);
    candidate->label = label;
    candidate->sample = sample;
    return run->candidates.count < run->room && !run->filter->core.stopping;
}

static bool collect(struct silence_run *run, struct error *err)
{
    /* A run's batch entry says how far it got, so that no node or restart looks at a scan twice. */
    const struct ledger_query last_batch = { .kinds = 1 << ENTRY_BATCH,
                                             .sources = 1 << SOURCE_SILENCE,
                                             .newest_first = true };
    struct history_query due = { .since = run->filter->silence_until,
                                 .until = run->until,
                                 .oldest_first = true };
    int64_t batch;
    json_t *data;
    if (!filter_ledger_first(run->filter, last_batch, &batch, &data, err))
        return false;
    if (entry_number(data, "until") > due.since)
        due.since = entry_number(data, "until");
    json_decref(data);
    return due.until <= due.since ||
           filter_read_history(run->filter, &due, consider_scan, run, err);
}

static bool append_batch(struct writer *writer, void *context, struct error *err)
{
    struct silence_run *run = context;
    run->batch = (struct entry){ .kind = ENTRY_BATCH, .user = "", .source = SOURCE_SILENCE };
    return writer_append_json(writer, &run->batch,
                              json_pack("{ss sI}", "note", "verdicts that nobody corrected",
                                        "until", (json_int_t)run->until),
                              err);
}

static bool teach(struct silence_run *run, size_t *learned, struct error *err)
{
    enum {
        GROUP = 50
    };
    struct feedback_request requests[GROUP];
    struct feedback_result results[GROUP];
    if (!writer_change(run->filter->writer, append_batch, run, err))
        return false;
    while (*learned < run->candidates.count) {
        size_t count = 0;
        for (; count < GROUP && *learned + count < run->candidates.count; count++) {
            const struct candidate *candidate = map_at(&run->candidates, *learned + count);
            requests[count] =
                (struct feedback_request){ candidate->user, candidate->label, candidate->sample,
                                           .source = SOURCE_SILENCE, .batch = run->batch.seq };
        }
        if (!filter_feedback_many(run->filter, requests, count, results, err))
            return false;
        *learned += count;
    }
    log_event(LOG_LEVEL_INFO, "silence", "learned=%zu batch=%lld", *learned,
              (long long)run->batch.seq);
    return true;
}

bool filter_learn_from_silence(struct filter *filter, size_t *learned, struct error *err)
{
    struct settings *all = state_settings(filter->core.state);
    const struct config_silence settings = all->config.silence;
    settings_release(all);
    *learned = 0;
    if (!settings.enabled || settings.max_entries == 0)
        return true;

    struct silence_run run = { filter, .now = filter_now(filter),
                               .candidates = MAP_OF(struct candidate, message) };
    run.until = run.now - settings.grace + 1;
    run.room = (size_t)(settings.max_entries + RUN_ONE_IN - 1) / RUN_ONE_IN;
    bool ok = revision_begin(filter->core.rebuilder, err) && collect(&run, err) &&
              (run.candidates.count == 0 ||
               (expiry_make_room(filter, run.candidates.count, (size_t)settings.max_entries, err) &&
                teach(&run, learned, err)));
    if (ok && run.until > filter->silence_until)
        filter->silence_until = run.until;
    revision_end(filter->core.rebuilder);

    for (size_t i = 0; i < run.candidates.count; i++)
        sample_free(((struct candidate *)map_at(&run.candidates, i))->sample);
    map_free(&run.candidates);
    features_free(&run.features);
    return ok;
}
