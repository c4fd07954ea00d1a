#include "filter/knowledge/replay.h"

/* The label that stands at the rebuild entry, for one person and message. */
struct last_word {
    struct opinion_key key;
    struct current_label standing;
    bool aged; /* out of the model, so that saying it again is no repeat */
};

struct pass {
    const struct replay *replay;
    struct knowledge *knowledge;
    struct tutor *tutor;
    struct map last_words;
    size_t applied;
};

json_t *replay_undo_data(const int64_t *seqs, size_t count)
{
    json_t *ranges = json_array();
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && seqs[last + 1] == seqs[last] + 1)
            last++;
        if (json_array_append_new(
                ranges, json_pack("[II]", (json_int_t)seqs[first], (json_int_t)seqs[last])) != 0) {
            json_decref(ranges);
            return NULL;
        }
    }
    return json_pack("{sI so}", "entries", (json_int_t)count, "ranges", ranges);
}

static void mark_undone(struct pass *pass, int64_t seq)
{
    if (map_put(&pass->knowledge->undone, &seq) == NULL)
        tutor_out_of_memory(pass->tutor);
}

static bool is_undone(const struct pass *pass, const struct entry *entry)
{
    return map_get(&pass->knowledge->undone, &entry->seq) != NULL;
}

/* Newest first, so that an undo which was itself undone is already marked. */
static bool read_undo(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    if (is_undone(pass, entry))
        return true;
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL), *range;
    if (data == NULL)
        pass->tutor->failed = !error_set(&pass->tutor->error, ERROR_DAMAGED,
                                         "ledger entry %lld cannot be read", (long long)entry->seq);
    size_t i;
    json_array_foreach(json_object_get(data, "ranges"), i, range)
    {
        int64_t last = json_integer_value(json_array_get(range, 1));
        for (int64_t seq = json_integer_value(json_array_get(range, 0));
             seq <= last && seq < entry->seq; seq++)
            mark_undone(pass, seq);
    }
    json_decref(data);
    return !pass->tutor->failed;
}

static bool read_account(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    struct person *person = knowledge_enrol(pass->knowledge, entry->user);
    if (person == NULL)
        tutor_out_of_memory(pass->tutor);
    else
        person->personal_only = json_is_true(json_object_get(data, "personal_only"));
    json_decref(data);
    return !pass->tutor->failed;
}

static bool find_standing(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    if (is_undone(pass, entry))
        return true;
    struct opinion_key key = opinion_key_of(entry->user, &entry->fingerprint);
    struct last_word *word = map_put(&pass->last_words, &key);
    bool aged = entry->time < pass->replay->recipe.cutoff;
    if (word == NULL)
        tutor_out_of_memory(pass->tutor);
    else if ((word->aged && !aged) || outcome_changes(outcome_of(word->standing, entry)))
        *word = (struct last_word){ key, { entry->label, entry->source, entry->seq }, aged };
    return !pass->tutor->failed;
}

static bool learn_standing(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    const struct replay *replay = pass->replay;
    struct tutor *tutor = pass->tutor;
    struct opinion_key key = opinion_key_of(entry->user, &entry->fingerprint);
    const struct last_word *word = map_get(&pass->last_words, &key);
    if (word == NULL || word->standing.entry != entry->seq || entry->label == LABEL_NONE)
        return true;

    struct sample *sample = tutor_unpack(tutor, entry, &tutor->current);
    if (sample != NULL && replay->watch != NULL)
        replay->watch(replay->context, pass->knowledge, entry, &tutor->current);
    if (sample != NULL && !word->aged)
        knowledge_learn(pass->knowledge, tutor, entry, sample,
                        &(struct reading){ .features = &tutor->current });
    model_thin(pass->knowledge->model);
    sample_free(sample);
    if (atomic_load(replay->cancel))
        tutor->failed = !error_set(&tutor->error, ERROR_UNAVAILABLE, "chaffd is stopping");
    return !tutor->failed;
}

static bool run_pass(struct pass *pass, const struct ledger_query *query, ledger_fn *each,
                     struct error *err)
{
    if (!ledger_read(pass->tutor->store, query, each, pass, err))
        return false;
    if (pass->tutor->failed)
        *err = pass->tutor->error;
    return !pass->tutor->failed;
}

struct knowledge *replay_rebuild(struct tutor *tutor, const struct replay *replay,
                                 struct error *err)
{
    struct pass pass = { replay, knowledge_new(&replay->recipe), tutor,
                         MAP_OF(struct last_word, key), 0 };
    if (pass.knowledge == NULL) {
        error_no_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < replay->undo_count; i++)
        mark_undone(&pass, replay->undo[i]);

    const struct ledger_query undos = { .before = replay->at,
                                        .kinds = 1 << ENTRY_UNDO,
                                        .newest_first = true };
    const struct ledger_query accounts = { .before = replay->at, .kinds = 1 << ENTRY_SETTINGS };
    const struct ledger_query labels = { .before = replay->at,
                                         .kinds = 1 << ENTRY_FEEDBACK,
                                         .without_samples = true };
    const struct ledger_query samples = { .before = replay->at, .kinds = 1 << ENTRY_FEEDBACK };
    bool ok = run_pass(&pass, &undos, read_undo, err) &&
              run_pass(&pass, &accounts, read_account, err) &&
              run_pass(&pass, &labels, find_standing, err) &&
              run_pass(&pass, &samples, learn_standing, err);
    map_free(&pass.last_words);
    if (!ok) {
        knowledge_free(pass.knowledge);
        return NULL;
    }
    pass.knowledge->tally.position = pass.knowledge->tally.rebuilt_at = replay->at;
    return pass.knowledge;
}

void replay_entry(struct knowledge *knowledge, struct tutor *tutor, const struct entry *entry)
{
    if (entry->kind == ENTRY_FEEDBACK && entry->label == LABEL_NONE) {
        knowledge_learn(knowledge, tutor, entry, NULL, NULL);
    } else if (entry->kind == ENTRY_FEEDBACK) {
        struct sample *sample = tutor_unpack(tutor, entry, &tutor->current);
        if (sample != NULL)
            knowledge_learn(knowledge, tutor, entry, sample,
                            &(struct reading){ .features = &tutor->current });
        sample_free(sample);
    }
    knowledge->tally.position = entry->seq;
}

static bool apply_next(void *context, const struct entry *entry)
{
    struct pass *pass = context;
    replay_entry(pass->knowledge, pass->tutor, entry);
    model_thin(pass->knowledge->model);
    pass->applied++;
    return !pass->tutor->failed;
}

bool replay_catch_up(struct knowledge *knowledge, struct tutor *tutor, size_t *applied,
                     struct error *err)
{
    int64_t head;
    if (!ledger_head(tutor->store, &head, err))
        return false;
    const struct ledger_query query = { .after = knowledge->tally.position, .before = head + 1 };
    struct pass pass = { .knowledge = knowledge, .tutor = tutor };
    bool ok = run_pass(&pass, &query, apply_next, err);
    *applied = pass.applied;
    return ok;
}
