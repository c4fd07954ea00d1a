#include "filter/withdrawn.h"

#include "filter/internal.h"

/* The last entry up to which nothing that a user has said of a message counts any more. */
struct ending {
    struct label_key key;
    int64_t entry;
};

struct batch_fate {
    int64_t batch;
    bool any_left;
};

struct search {
    int64_t before;
    int64_t cutoff; /* older feedback has been out of the model ever since `before` */
    bool cutoff_known, any_forgotten;
    struct undo_ages undos;
    struct map endings, batches;
    struct sample_codec *codec;
    entry_numbers *selected;
};

/* Newest first, back to the settings that were in force at that time. */
static bool lower_cutoff(void *context, const struct entry *rebuild)
{
    struct search *search = context;
    json_t *data = entry_data(rebuild, &(struct error){ 0 });
    const struct learner_settings settings = learner_from_json(data);
    json_decref(data);
    /* Only a wrong clock can have put a cutoff later than this. */
    int64_t latest = search->before - settings.max_age;
    int64_t cutoff = settings.cutoff < latest ? settings.cutoff : latest;
    search->cutoff = cutoff < search->cutoff ? cutoff : search->cutoff;
    search->cutoff_known = rebuild->time < search->before;
    return !search->cutoff_known;
}

static bool note_ending(void *context, const struct entry *entry)
{
    struct search *search = context;
    bool forgets = entry->label == LABEL_NONE && entry->time < search->before &&
                   map_get(&search->undos.undone, &entry->seq) == NULL &&
                   map_get(&search->undos.recent, &entry->seq) == NULL;
    if (!forgets && !(search->cutoff_known && entry->time < search->cutoff))
        return true;
    const struct label_key key = label_key_of(entry->user, &entry->fingerprint);
    struct ending *ending = map_put(&search->endings, &key);
    search->any_forgotten |= forgets;
    search->selected->failed |= ending == NULL;
    if (ending != NULL)
        ending->entry = entry->seq;
    return true;
}

static bool has_ended(const struct search *search, const struct entry *entry,
                      const struct digest *message)
{
    const struct label_key key = label_key_of(entry->user, message);
    const struct ending *ending = map_get(&search->endings, &key);
    return ending != NULL && entry->seq <= ending->entry;
}

static bool is_withdrawn(const struct search *search, const struct entry *entry)
{
    if (map_get(&search->undos.settled, &entry->seq) != NULL ||
        has_ended(search, entry, &entry->fingerprint))
        return true;
    if (entry->data.len == 0)
        return false;
    /* An entry of format 1 has another key than a later forget, and would count again without it.
     */
    struct error err;
    struct sample *sample = sample_unpack(search->codec, entry->data, &err);
    if (sample == NULL) {
        search->selected->failed |= err.kind == ERROR_UNAVAILABLE;
        return false;
    }
    const struct digest message = sample_key(sample);
    sample_free(sample);
    return has_ended(search, entry, &message);
}

static bool select_feedback(void *context, const struct entry *entry)
{
    struct search *search = context;
    bool goes = is_withdrawn(search, entry);
    if (goes)
        array_add(search->selected, entry->seq);
    if (entry->batch == 0)
        return true;
    struct batch_fate *fate = map_put(&search->batches, &entry->batch);
    search->selected->failed |= fate == NULL;
    if (fate != NULL)
        fate->any_left |= !goes;
    return true;
}

static bool select_undo_or_import(void *context, const struct entry *entry)
{
    struct search *search = context;
    const struct batch_fate *fate = map_get(&search->batches, &entry->seq);
    if (map_get(&search->undos.settled, &entry->seq) != NULL || (fate != NULL && !fate->any_left))
        array_add(search->selected, entry->seq);
    return true;
}

static bool run_search(struct search *search, struct store *store, struct error *err)
{
    const struct ledger_query rebuilds = { .kinds = 1 << ENTRY_REBUILD, .newest_first = true },
                              others = { .kinds = 1 << ENTRY_UNDO | 1 << ENTRY_BATCH,
                                         .sources = 1 << SOURCE_IMPORT };
    struct ledger_query feedback = { .kinds = 1 << ENTRY_FEEDBACK, .without_samples = true };
    if (!replay_plan_read_undo_ages(store, search->before, &search->undos, err) ||
        !ledger_read(store, &rebuilds, lower_cutoff, search, err) ||
        !ledger_read(store, &feedback, note_ending, search, err))
        return false;
    feedback.kinds |= 1 << ENTRY_SENT;
    feedback.without_samples = !search->any_forgotten;
    return ledger_read(store, &feedback, select_feedback, search, err) &&
           ledger_read(store, &others, select_undo_or_import, search, err) &&
           (!search->selected->failed || error_no_memory(err));
}

bool withdrawn_select(struct filter *filter, int64_t before, entry_numbers *selected,
                      struct error *err)
{
    struct search search = { before, .cutoff = before, .endings = MAP_OF(struct ending, key),
                             .batches = MAP_OF(struct batch_fate, batch), .selected = selected };
    struct worker_context *worker = worker_take(filter->core.workers, err);
    struct store *store = worker != NULL ? worker_store(worker, err) : NULL;
    search.codec = store != NULL ? worker->codec : NULL;
    bool ok = store != NULL && run_search(&search, store, err);
    worker_put(worker);
    undo_ages_free(&search.undos);
    map_free(&search.endings);
    map_free(&search.batches);
    return ok;
}
