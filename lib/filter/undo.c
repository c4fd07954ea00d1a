/* Undo, and its preview. */
#include "base/log.h"
#include "filter/core/rebuild.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/revise.h"
#include "filter/users.h"
#include "policy/judge.h"

struct undo {
    struct filter *filter;
    const struct undo_request *request;
    struct undo_result *result;
    struct map undone; /* by the ledger, since the model may still be waiting for those undos */
    entry_numbers selected;
    char owner[USER_SIZE]; /* of the selected entries, unless they are of several users */
    bool several;
    struct entry entry;
};

static bool select_entry(void *context, const struct entry *entry)
{
    struct undo *undo = context;
    unsigned sources = undo->request->sources;
    if (map_get(&undo->undone, &entry->seq) != NULL)
        return true;
    if (sources != 0 && !(sources >> entry->source & 1)) {
        undo->result->spared[entry->source]++;
        return true;
    }
    undo->result->taken[entry->source] += entry->kind != ENTRY_UNDO;
    if (undo->selected.count == 0)
        snprintf(undo->owner, sizeof undo->owner, "%s", entry->user);
    undo->several |= strcmp(undo->owner, entry->user) != 0;
    return array_add(&undo->selected, entry->seq);
}

static bool select_entries(struct undo *undo, struct error *err)
{
    const struct undo_request *request = undo->request;
    char user[USER_SIZE];
    if (request->user == NULL && request->since == 0 && request->until == 0 &&
        request->batch == 0 && request->sources == 0)
        return error_set(err, ERROR_INVALID,
                         "say what to undo: a user, a period, a source or a batch");
    if (!filter_resolve(undo->filter, request->user, user, err))
        return false;
    /* A user's request always names them, so none can bring back what the admin took away. */
    bool undos = request->batch != 0 && request->sources == 0 && request->user == NULL;
    const struct ledger_query query = {
        .kinds = 1 << ENTRY_FEEDBACK | 1 << ENTRY_SENT | (undos ? 1 << ENTRY_UNDO : 0),
        .user = request->user != NULL ? user : NULL,
        .since = request->since,
        .until = request->until,
        .batch = request->batch,
        .without_samples = true,
    };
    struct worker_context *worker = worker_take(undo->filter->core.workers, err);
    struct store *store = worker != NULL ? worker_store(worker, err) : NULL;
    bool ok = store != NULL && replay_plan_read_undone(store, INT64_MAX, &undo->undone, err) &&
              ledger_read(store, &query, select_entry, undo, err) &&
              (!undo->selected.failed || error_no_memory(err));
    map_free(&undo->undone);
    worker_put(worker);
    return ok;
}

/* What the ledger's listing says of it. Replay reads none of this. */
static json_t *summary_json(const struct undo *undo)
{
    json_t *sources = json_object();
    for (size_t i = 0; i < SOURCE_COUNT; i++)
        json_object_set_new(sources, source_names[i],
                            json_integer((json_int_t)undo->result->taken[i]));
    return json_pack("{so sb}", "sources", sources, "several_users", undo->several);
}

/* An undo of one user's entries is that user's, so it is listed, renamed and erased with them. */
static bool append_undo(struct writer *writer, void *context, struct error *err)
{
    struct undo *undo = context;
    json_t *data = replay_plan_undo_data(&undo->selected);
    json_object_update_new(data, summary_json(undo));
    undo->entry = (struct entry){ .kind = ENTRY_UNDO, .user = undo->several ? "" : undo->owner };
    return writer_append_json(writer, &undo->entry, data, err);
}

struct preview {
    struct filter *filter;
    struct worker_context *worker;
    struct learned *learned; /* as it would be after the undo */
    undo_change_fn *each;
    void *context;
    size_t rechecked;
};

static bool judge_again(void *context, const struct scan_record *scan)
{
    struct preview *preview = context;
    struct features *features = &preview->worker->features;
    struct error err;
    struct sample *sample = worker_unpack(preview->worker, scan->sample, features, &err);
    if (sample == NULL)
        return true;

    struct filter_view serving = filter_view_open(preview->filter->core.state), after = serving;
    after.learned = preview->learned;
    struct tokenized message = { sample, .score.features = features }, same = message;
    struct scoring with = scoring_start(&serving, &message, false),
                   without = scoring_start(&after, &same, false);
    for (size_t i = 0; i == 0 || i < scan->recipient_count; i++) {
        const char *user = scan->recipient_count == 0 ? "" : scan->recipients[i].user;
        struct judgement now = judge(&with, user, NULL), then = judge(&without, user, NULL);
        if (now.verdict != then.verdict && preview->each != NULL)
            preview->each(preview->context, scan, user, &now, &then);
    }
    filter_view_close(preview->filter->core.state, &serving);
    preview->rechecked++;
    sample_free(sample);
    return true;
}

static bool run_preview(struct preview *preview, const struct undo *undo, struct error *err)
{
    struct filter *filter = preview->filter;
    const struct history_query recent = { .user = undo->request->viewer,
                                          .limit = UNDO_PREVIEW_SCANS };
    struct replay replay = { .plan.undo = &undo->selected };
    replay_lock(filter->core.rebuilder);
    struct store *store = NULL;
    bool ok = (preview->worker = worker_take(filter->core.workers, err)) != NULL &&
              (store = worker_store(preview->worker, err)) != NULL &&
              replay_find_newest(store, &replay, err) &&
              (preview->learned = rebuild_trial(&filter->core, &replay, err)) != NULL &&
              filter_read_history(filter, &recent, judge_again, preview, err);
    learned_free(preview->learned);
    replay_unlock(filter->core.rebuilder);
    worker_put(preview->worker);
    return ok;
}

bool filter_undo(struct filter *filter, const struct undo_request *request, undo_change_fn *each,
                 void *context, struct undo_result *result, struct error *err)
{
    *result = (struct undo_result){ 0 };
    struct undo undo = { filter, request, .result = result };
    struct preview preview = { filter, .each = each, .context = context };
    revision_lock(filter->core.rebuilder);
    bool ok = select_entries(&undo, err);
    size_t entries = undo.selected.count;
    if (ok && entries > 0 && !request->dry_run)
        ok = writer_record(filter->writer, append_undo, &undo, err);
    revision_end(filter->core.rebuilder);
    if (ok && entries > 0)
        ok = request->dry_run
                 ? rebuilder_wait(filter->core.rebuilder, err) && run_preview(&preview, &undo, err)
                 : writer_await_model(filter->writer, err);
    array_free(&undo.selected);

    result->entries = entries;
    result->batch = undo.entry.seq;
    result->rechecked = preview.rechecked;
    if (ok && result->batch != 0)
        log_event(LOG_LEVEL_INFO, "undo", "entries=%zu batch=%lld", entries,
                  (long long)result->batch);
    return ok;
}
