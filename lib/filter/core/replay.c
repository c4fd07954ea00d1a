#include "filter/core/replay.h"

#include "base/log.h"
#include "learn/starter.h"

/* One pass over the ledger. */
struct pass {
    struct worker_context *worker;
    struct learned *learned;
    const struct replay *replay;
    struct map last_labels;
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
    struct sample *sample = unpack(pass, entry, &pass->earlier->features);
    pass->earlier->found = sample != NULL;
    if (sample != NULL)
        pass->earlier->message = sample_key(sample);
    sample_free(sample);
    return true;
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

bool replay_entry(struct worker_context *worker, struct learned *learned, struct state *serving,
                  const struct entry *entry, struct tokenized *message, struct error *err)
{
    struct pass pass = { worker, .ok = true, .err = err };
    struct tokenized unpacked = { .score.features = &worker->features };
    struct sample *sample = NULL;
    bool teaches = entry->kind == ENTRY_FEEDBACK;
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
        learned_list_earlier(serving != NULL ? state_learned(serving) : learned, entry,
                             &worker->earlier);
    for (size_t i = 0; teaches && i < worker->earlier.count; i++) {
        pass.earlier = &worker->earlier.items[i];
        pass.earlier->found = false;
        if (pass.earlier->entry > 0)
            pass.ok = run_pass(&pass, LEDGER_ENTRY(pass.earlier->entry), load_earlier);
        else if (starter_tokenize(worker->tokenizer, pass.earlier->entry, &pass.earlier->features))
            pass.earlier->found = true;
        else
            out_of_memory(&pass);
    }

    if (serving != NULL)
        learned = state_write_learned(serving);
    if (teaches && !learned_apply(learned, entry, message, &worker->earlier))
        out_of_memory(&pass);
    learned->counts.position = entry->seq;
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

json_t *replay_undo_data(const entry_numbers *entries)
{
    const int64_t *seqs = entries->items;
    json_t *ranges = json_array();
    for (size_t first = 0, last = 0; first < entries->count; first = ++last) {
        while (last + 1 < entries->count && seqs[last + 1] == seqs[last] + 1)
            last++;
        if (json_array_append_new(
                ranges, json_pack("[II]", (json_int_t)seqs[first], (json_int_t)seqs[last])) != 0) {
            json_decref(ranges);
            return NULL;
        }
    }
    return json_pack("{sI so}", "entries", (json_int_t)entries->count, "ranges", ranges);
}

static void mark_undone(struct pass *pass, int64_t seq)
{
    if (map_put(&pass->learned->undone, &seq) == NULL)
        out_of_memory(pass);
}

static bool is_undone(const struct pass *pass, const struct entry *entry)
{
    return map_get(&pass->learned->undone, &entry->seq) != NULL;
}

/* Newest first, so that an undo which was itself undone is already marked. */
static bool read_undo(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    if (is_undone(pass, entry))
        return true;
    json_t *data = entry_data(entry, pass->err), *range;
    size_t i;
    pass->ok &= data != NULL;
    json_array_foreach(json_object_get(data, "ranges"), i, range)
    {
        int64_t last = json_integer_value(json_array_get(range, 1));
        for (int64_t seq = json_integer_value(json_array_get(range, 0));
             seq <= last && seq < entry->seq; seq++)
            mark_undone(pass, seq);
    }
    json_decref(data);
    return pass->ok;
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

/* The label that is current at the rebuild entry, for one user and message. */
struct last_label {
    struct label_key key;
    struct current_label current;
    bool aged; /* too old to be learned, so that giving it again is no duplicate */
};

static bool find_last_label(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    if (is_undone(pass, entry))
        return true;
    struct label_key key = label_key_of(entry->user, &entry->fingerprint);
    struct last_label *last = map_put(&pass->last_labels, &key);
    bool aged = entry->time < pass->replay->settings.cutoff;
    if (last == NULL)
        return out_of_memory(pass);
    struct current_label before = last->aged && !aged ? (struct current_label){ 0 } : last->current;
    last->current = label_after(before, entry);
    if (last->current.entry == entry->seq)
        last->aged = aged;
    return true;
}

/* An entry of format 1 has another key than later ones about its message, which replace it. */
static bool is_replaced(const struct pass *pass, const struct entry *entry,
                        const struct sample *sample)
{
    const struct digest message = sample_key(sample);
    struct label_key key = label_key_of(entry->user, &message);
    return !digest_equal(&message, &entry->fingerprint) &&
           map_get(&pass->last_labels, &key) != NULL;
}

static bool learn_last_label(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    const struct replay *replay = pass->replay;
    struct label_key key = label_key_of(entry->user, &entry->fingerprint);
    const struct last_label *last = map_get(&pass->last_labels, &key);
    if (last == NULL || last->current.entry != entry->seq || entry->label == LABEL_NONE)
        return true;

    struct sample *sample = unpack(pass, entry, &pass->worker->features);
    if (sample != NULL && is_replaced(pass, entry, sample)) {
        sample_free(sample);
        return true;
    }
    struct tokenized message = { sample, { .features = &pass->worker->features } };
    if (sample != NULL && replay->watch != NULL)
        replay->watch(replay->context, pass->learned, entry, message.score.features);
    if (sample != NULL && !last->aged)
        pass->ok = replay_entry(pass->worker, pass->learned, NULL, entry, &message, pass->err);
    sample_free(sample);
    if (atomic_load(replay->cancel))
        pass->ok = error_set(pass->err, ERROR_UNAVAILABLE, "chaffd is stopping");
    return pass->ok;
}

bool replay_find_newest(struct store *store, struct replay *replay, struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_REBUILD, .newest_first = true };
    json_t *data;
    if (!ledger_first(store, query, &replay->at, &data, err))
        return false;
    replay->settings = learner_from_json(data);
    json_decref(data);
    return replay->settings.max_features > 0 ||
           error_set(err, ERROR_DAMAGED, "the ledger has no readable learner settings");
}

struct learned *replay_rebuild(struct worker_context *worker, const struct replay *replay,
                               struct error *err)
{
    struct pass pass = { worker,     learned_new(&replay->settings),
                         replay,     MAP_OF(struct last_label, key),
                         .ok = true, .err = err };
    if (pass.learned == NULL ||
        (replay->settings.starter && !starter_add_to(pass.learned->model, worker->tokenizer)))
        out_of_memory(&pass);
    for (size_t i = 0; pass.ok && replay->undo != NULL && i < replay->undo->count; i++)
        mark_undone(&pass, replay->undo->items[i]);

    int64_t at = replay->at;
    const struct ledger_query undos = { .before = at,
                                        .kinds = 1 << ENTRY_UNDO,
                                        .newest_first = true },
                              settings = { .before = at, .kinds = 1 << ENTRY_SETTINGS },
                              samples = { .before = at, .kinds = 1 << ENTRY_FEEDBACK };
    struct ledger_query labels = samples;
    labels.without_samples = true;
    bool ok = pass.ok && run_pass(&pass, undos, read_undo) &&
              run_pass(&pass, settings, read_user_settings) &&
              run_pass(&pass, labels, find_last_label) &&
              run_pass(&pass, samples, learn_last_label);
    map_free(&pass.last_labels);
    if (!ok) {
        learned_free(pass.learned);
        return NULL;
    }
    pass.learned->counts.position = pass.learned->counts.rebuilt_at = at;
    return pass.learned;
}
