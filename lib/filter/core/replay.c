#include "filter/core/replay.h"

#include "base/log.h"
#include "filter/core/read_ahead.h"
#include "learn/starter.h"

/* One pass over the ledger. */
struct pass {
    struct worker_context *worker;
    struct learned *learned;
    const struct replay *replay;
    struct earlier_message *earlier; /* that is being loaded */
    size_t applied;
    bool ok;
    struct error *err;
};

static bool run_pass(struct pass *pass, struct ledger_query query, ledger_fn *each)
{
    struct store *store = worker_store(pass->worker, pass->err);
    return store != NULL && ledger_read(store, &query, each, pass, pass->err) && pass->ok;
}

static bool out_of_memory(struct pass *pass)
{
    return pass->ok = error_no_memory(pass->err);
}

/* NULL for a damaged sample too, which does not fail the pass. */
static struct sample *unpack(struct pass *pass, const struct entry *entry,
                             struct features *features)
{
    struct error err;
    struct sample *sample = worker_unpack(pass->worker, entry->data, features, &err);
    if (sample == NULL && err.kind == ERROR_UNAVAILABLE)
        out_of_memory(pass);
    else if (sample == NULL)
        log_event(LOG_LEVEL_WARNING, "damaged_entry", "entry=%lld error=%s", (long long)entry->seq,
                  err.text);
    return sample;
}

static bool load_earlier(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    /* After a rejoin, the model that serves has the old numbers until it is rebuilt. */
    if (entry->kind != ENTRY_FEEDBACK || entry->label == LABEL_NONE)
        return true;
    struct sample *sample = unpack(pass, entry, &pass->earlier->features);
    pass->earlier->found = sample != NULL;
    if (sample != NULL)
        pass->earlier->message = sample_key(sample);
    sample_free(sample);
    return true;
}

/* False without memory. */
static bool load_starter(struct worker_context *worker, struct earlier_message *earlier)
{
    if (worker->starters == NULL)
        return starter_tokenize(worker->tokenizer, earlier->entry, &earlier->features);
    struct features *kept = &worker->starters[STARTER_INDEX(earlier->entry)];
    if (kept->items == NULL)
        return starter_tokenize(worker->tokenizer, earlier->entry, &earlier->features) &&
               features_copy(kept, &earlier->features);
    features_free(&earlier->features);
    return features_copy(&earlier->features, kept);
}

/* Pruning is slow, so a model that scans use is pruned in a copy. */
static void prune_serving(struct state *serving)
{
    if (!model_is_full(state_learned(serving)->model))
        return;
    struct model *copy = model_copy(state_learned(serving)->model), *old = NULL;
    if (copy != NULL)
        model_prune(copy);
    struct learned *learned = state_write_learned(serving);
    if (copy != NULL) {
        old = learned->model;
        learned->model = copy;
    } else {
        model_prune(learned->model);
    }
    state_unlock_learned(serving);
    model_free(old);
}

/* The name is to be gone at once, though what the user taught goes only with the rebuild. */
static void hide_edited_user(struct learned *learned, int64_t user_hash)
{
    for (size_t i = 0; user_hash != 0 && i < learned->users.count; i++) {
        struct learned_user *user = map_at(&learned->users, i);
        if (ledger_user_hash(user->name) == user_hash)
            learned_hide_user(learned, user);
    }
}

bool replay_entry(struct worker_context *worker, struct learned *learned, struct state *serving,
                  const struct entry *entry, struct tokenized *message, struct error *err)
{
    struct pass pass = { worker, .ok = true, .err = err };
    struct tokenized unpacked = { .score.features = &worker->features };
    struct sample *sample = NULL;
    const struct learned *before = serving != NULL ? state_learned(serving) : learned;
    int64_t edited_user = ledger_edited_user(entry);
    bool teaches = entry->kind == ENTRY_FEEDBACK && map_get(&before->undone, &entry->seq) == NULL;
    if (teaches && entry->label != LABEL_NONE && message == NULL) {
        unpacked.sample = sample = unpack(&pass, entry, &worker->features);
        message = &unpacked;
        teaches = sample != NULL;
    }
    /* Format 1 stored the bare fingerprint, so the key is taken from the sample. */
    struct entry keyed = *entry;
    if (teaches && entry->label != LABEL_NONE)
        keyed.fingerprint = sample_key(message->sample);
    entry = &keyed;
    if (teaches)
        learned_list_earlier(before, entry, &worker->earlier);
    for (size_t i = 0; teaches && i < worker->earlier.count; i++) {
        pass.earlier = &worker->earlier.items[i];
        pass.earlier->found = false;
        if (pass.earlier->entry > 0)
            pass.ok = run_pass(&pass, LEDGER_ENTRY(pass.earlier->entry), load_earlier);
        else if (load_starter(worker, pass.earlier))
            pass.earlier->found = true;
        else
            out_of_memory(&pass);
    }

    if (serving != NULL)
        learned = state_write_learned(serving);
    if (teaches && !learned_apply(learned, entry, message, &worker->earlier))
        out_of_memory(&pass);
    hide_edited_user(learned, edited_user);
    learned->counts.position = entry->seq;
    learned->counts.steps += teaches;
    if (serving != NULL) {
        state_unlock_learned(serving);
        prune_serving(serving);
    } else {
        model_prune(learned->model);
    }
    sample_free(sample);
    return pass.ok;
}

static bool apply_next(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    pass->applied++;
    return pass->ok = replay_entry(pass->worker, pass->learned, NULL, entry, NULL, pass->err);
}

bool replay_catch_up(struct worker_context *worker, struct learned *learned, size_t *applied,
                     struct error *err)
{
    struct pass pass = { worker, learned, .ok = true, .err = err };
    struct ledger_query query = { .after = learned->counts.position };
    struct store *store = worker_store(worker, err);
    if (store == NULL || !ledger_head(store, &query.before, err))
        return false;
    query.before++;
    bool ok = run_pass(&pass, query, apply_next);
    *applied = pass.applied;
    return ok;
}

static bool read_user_settings(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    struct learned_user *user = learned_add_user(pass->learned, entry->user);
    if (user == NULL)
        return out_of_memory(pass);
    json_t *data = entry_data(entry, pass->err);
    user->personal_only = entry_flag(data, "personal_only");
    pass->ok &= data != NULL;
    json_decref(data);
    return pass->ok;
}

bool replay_find_newest(struct store *store, struct replay *replay, struct error *err)
{
    struct replay_plan *plan = &replay->plan;
    struct ledger_query query = { .kinds = 1 << ENTRY_REBUILD | 1 << ENTRY_UNDO,
                                  .newest_first = true };
    json_t *data;
    if (!ledger_first(store, query, &plan->revised_at, NULL, err))
        return false;
    query.kinds = 1 << ENTRY_REBUILD;
    query.before = plan->revised_at + 1;
    if (!ledger_first(store, query, &plan->rebuilt_at, &data, err))
        return false;
    replay->settings = learner_from_json(data);
    plan->cutoff = replay->settings.cutoff;
    json_decref(data);
    return replay->settings.max_features > 0 ||
           error_set(err, ERROR_DAMAGED, "the ledger has no readable learner settings");
}

static bool start_afresh(struct pass *pass)
{
    const struct replay *replay = pass->replay;
    const struct ledger_query settings = { .before = replay->plan.rebuilt_at,
                                           .kinds = 1 << ENTRY_SETTINGS };
    pass->learned = learned_new(&replay->settings);
    if (pass->learned == NULL || (replay->settings.starter &&
                                  !starter_add_to(pass->learned->model, pass->worker->tokenizer)))
        return out_of_memory(pass);
    return run_pass(pass, settings, read_user_settings);
}

bool replay_start(struct worker_context *worker, const struct replay *replay,
                  struct learned **learned, struct error *err)
{
    const struct replay_plan *plan = &replay->plan;
    struct pass pass = { worker, *learned, replay, .ok = true, .err = err };
    bool ok = *learned != NULL || start_afresh(&pass);
    *learned = pass.learned;
    if (!ok)
        return false;
    pass.learned->counts.rebuilt_at = plan->rebuilt_at;
    pass.learned->counts.revised_at = plan->revised_at;
    map_free(&pass.learned->undone);
    for (size_t i = 0; i < plan->undone.count; i++)
        if (map_put(&pass.learned->undone, map_at(&plan->undone, i)) == NULL)
            return error_no_memory(err);
    return true;
}

static bool is_planned(void *context, const struct entry *entry)
{
    const struct replay *replay = ((const struct pass *)context)->replay;
    if (entry->seq >= replay->plan.rebuilt_at)
        return map_get(&replay->plan.undone, &entry->seq) == NULL;
    enum label_fate fate =
        entry->kind == ENTRY_FEEDBACK ? replay_plan_fate(&replay->plan, entry) : FATE_GONE;
    return fate == FATE_LEARNED || (fate == FATE_AGED && replay->watch != NULL);
}

static bool apply_planned(void *context, const struct entry *entry, struct tokenized *message,
                          struct error *err)
{
    const struct pass *pass = context;
    const struct replay *replay = pass->replay;
    if (atomic_load(replay->cancel))
        return error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
    if (entry->seq < replay->plan.rebuilt_at && message != NULL) {
        if (replay_plan_is_replaced(&replay->plan, entry, message->sample))
            return true;
        if (replay->watch != NULL)
            replay->watch(replay->context, pass->learned, entry, message->score.features);
        if (replay_plan_fate(&replay->plan, entry) == FATE_AGED)
            return true;
    }
    return replay_entry(pass->worker, pass->learned, NULL, entry, message, err);
}

/* A long replay rehearses each starter example many times, so it keeps their features. */
static bool run_ahead(struct worker_context *worker, const struct read_ahead *job,
                      struct error *err)
{
    worker->starters = calloc(starter_count(), sizeof *worker->starters);
    bool ok = read_ahead_run(worker->pool, job, err);
    for (size_t i = 0; worker->starters != NULL && i < starter_count(); i++)
        features_free(&worker->starters[i]);
    free(worker->starters);
    worker->starters = NULL;
    return ok;
}

bool replay_until(struct worker_context *worker, struct replay *replay, struct learned *learned,
                  int64_t position, struct error *err)
{
    struct pass pass = { worker, learned, .replay = replay };
    const struct read_ahead job = { { .after = learned->counts.position, .before = position + 1 },
                                    is_planned,
                                    apply_planned,
                                    &pass };
    struct store *store = worker_store(worker, err);
    if (store == NULL ||
        (learned->counts.position < replay->plan.rebuilt_at &&
         !replay_plan_read_labels(&replay->plan, store, err)) ||
        !run_ahead(worker, &job, err))
        return false;
    learned->counts.position = position;
    return true;
}

bool replay_skip(struct worker_context *worker, struct learned *learned, int64_t position,
                 struct error *err)
{
    struct pass pass = { worker, learned, .ok = true, .err = err };
    const struct ledger_query edits = { .after = learned->counts.position,
                                        .before = position + 1,
                                        .kinds = 1 << ENTRY_EDIT };
    map_free(&learned->undone);
    if (position > learned->counts.position) {
        if (!run_pass(&pass, edits, apply_next))
            return false;
        learned->counts.position = position;
    }
    learned->counts.revised_at = 0;
    struct store *store = worker_store(worker, err);
    return store != NULL && replay_plan_read_undone(store, INT64_MAX, &learned->undone, err);
}
