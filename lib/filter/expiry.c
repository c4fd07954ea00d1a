#include "filter/expiry.h"

#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/contacts.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/withdrawn.h"
#include "store/copies.h"

/* Each drop costs a rebuild, so one at the cap goes down to this share of it. */
#define KEPT_AT_CAP 0.75

#define TRIM_PAUSE_MICROSECONDS 10000 /* lets feedback in between slices */

/* Entries that are to be deleted. */
struct pruning {
    entry_numbers selected;
    int64_t now;
    int64_t cutoff; /* a new one for the learner settings, or 0 */
    int64_t before; /* older entries go */
    size_t keep;    /* and so do all weak labels but this many */
    size_t weak_seen, weak_dropped;
    bool seen_batch;
};

/* Newest first. A batch entry is older than its feedback, so it goes once any of that has. The
 * newest one stays, since it says how far silence has got. */
static bool select_weak(void *context, const struct entry *entry)
{
    struct pruning *pruning = context;
    if (entry->kind == ENTRY_BATCH) {
        if (pruning->seen_batch && pruning->weak_dropped > 0)
            array_add(&pruning->selected, entry->seq);
        pruning->seen_batch = true;
    } else if (++pruning->weak_seen > pruning->keep || entry->time < pruning->before) {
        array_add(&pruning->selected, entry->seq);
        pruning->weak_dropped++;
    }
    return true;
}

static bool drop_selected(struct writer *writer, const struct pruning *pruning, struct error *err)
{
    const entry_numbers *selected = &pruning->selected;
    return selected->count == 0 ||
           ledger_drop(writer_store(writer), selected->items, selected->count, pruning->now, err);
}

static bool drop_and_rebuild(struct writer *writer, void *context, struct error *err)
{
    const struct pruning *pruning = context;
    struct replay in_force;
    if (!drop_selected(writer, pruning, err) ||
        !replay_find_newest(writer_store(writer), &in_force, err))
        return false;
    if (pruning->cutoff != 0)
        in_force.settings.cutoff = pruning->cutoff;
    return writer_append_rebuild(writer, &in_force.settings, err);
}

/* Deletes the weak labels that are due and the withdrawn entries that are selected already, and
 * moves the cutoff, with one rebuild. */
static bool prune_feedback(struct filter *filter, struct pruning *pruning, struct error *err)
{
    const struct ledger_query weak = { .kinds = 1 << ENTRY_FEEDBACK | 1 << ENTRY_BATCH,
                                       .sources = WEAK_SOURCES,
                                       .newest_first = true,
                                       .without_samples = true };
    size_t withdrawn = pruning->selected.count;
    bool ok = filter_read_ledger(filter, &weak, select_weak, pruning, err) &&
              (!pruning->selected.failed || error_no_memory(err));
    if (ok && (pruning->selected.count > 0 || pruning->cutoff != 0)) {
        ok = writer_change(filter->writer, drop_and_rebuild, pruning, err);
        if (ok)
            log_event(LOG_LEVEL_INFO, "expired", "silence=%zu aged=%d withdrawn=%zu",
                      pruning->weak_dropped, pruning->cutoff != 0, withdrawn);
    }
    return ok;
}

bool expiry_make_room(struct filter *filter, size_t count, size_t cap, struct error *err)
{
    const struct learned_counts counts = state_counts(filter->core.state);
    struct pruning weak = { .now = filter_now(filter),
                            .keep = (size_t)(KEPT_AT_CAP * (double)cap) };
    bool ok =
        (size_t)learned_weak_count(&counts) + count <= cap || prune_feedback(filter, &weak, err);
    array_free(&weak.selected);
    return ok;
}

/* Moves the cutoff to the present, and sets *aged to an entry that falls behind it, or to 0. */
static bool advance_cutoff(struct filter *filter, struct learner_settings *settings, int64_t *aged,
                           struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_FEEDBACK,
                                        .since = settings->cutoff,
                                        .until = filter_now(filter) - settings->max_age };
    *aged = 0;
    if (settings->max_age == 0 || query.until <= 0)
        return true;
    settings->cutoff = query.until;
    return filter_ledger_first(filter, query, aged, NULL, err);
}

static bool drop_expired_tokens(struct writer *writer, void *context, struct error *err)
{
    struct pruning *pruning = context;
    const struct map *tokens = &writer_accounts(writer)->tokens;
    for (size_t i = 0; i < tokens->count; i++) {
        const struct token *token = map_at(tokens, i);
        if (token_has_expired(token, pruning->now))
            array_add(&pruning->selected, token->id);
    }
    return drop_selected(writer, pruning, err);
}

static bool select_step(void *context, const struct entry *entry)
{
    return array_add(&((struct pruning *)context)->selected, entry->seq);
}

/* Their scans have left the history by now. */
static bool drop_old_steps(struct writer *writer, void *context, struct error *err)
{
    struct pruning *pruning = context;
    const struct ledger_query query = { .kinds = 1 << ENTRY_SWEEP, .until = pruning->before };
    return ledger_read(writer_store(writer), &query, select_step, pruning, err) &&
           drop_selected(writer, pruning, err);
}

bool expiry_run(struct filter *filter, struct error *err)
{
    bool ok = revision_begin(filter->core.rebuilder, err);
    struct learner_settings learner = state_learner_settings(filter->core.state);
    struct settings *settings = state_settings(filter->core.state);
    const struct config *config = &settings->config;
    int64_t now = filter_now(filter), aged = 0;
    int64_t withdrawn_before = now - config->learning.keep_withdrawn;
    struct pruning tokens = { .now = now };
    struct pruning feedback = { .now = now,
                                .before = now - config->silence.keep,
                                .keep = (size_t)config->silence.max_entries };
    struct pruning steps = { .now = now, .before = now - config->history.keep };
    settings_release(settings);

    ok = ok && advance_cutoff(filter, &learner, &aged, err);
    feedback.cutoff = aged != 0 ? learner.cutoff : 0;
    ok = ok && withdrawn_select(filter, withdrawn_before, &feedback.selected, err) &&
         contacts_compact(filter, &feedback.selected, err) &&
         prune_feedback(filter, &feedback, err) &&
         writer_change(filter->writer, drop_expired_tokens, &tokens, err) &&
         writer_change(filter->writer, drop_old_steps, &steps, err);
    array_free(&feedback.selected);
    array_free(&tokens.selected);
    array_free(&steps.selected);
    revision_end(filter->core.rebuilder);
    return ok;
}

bool expiry_run_local(struct filter *filter, struct error *err)
{
    struct settings *settings = state_settings(filter->core.state);
    int64_t now = filter_now(filter), keep = settings->config.history.keep;
    settings_release(settings);
    /* Even where history is short, a day is left for going back to a copy. */
    bool ok =
        copies_expire(writer_files(filter->writer), now - (keep > WHEN_DAY ? keep : WHEN_DAY), err);
    for (bool more = true; ok && more && !filter->core.stopping;) {
        turn_take(writer_turn(filter->writer));
        ok = history_trim_future(writer_store(filter->writer), now, keep, &more, err);
        turn_end(writer_turn(filter->writer));
        if (more)
            usleep(TRIM_PAUSE_MICROSECONDS);
    }
    return ok;
}
