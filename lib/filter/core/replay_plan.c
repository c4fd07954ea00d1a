#include "filter/core/replay_plan.h"

json_t *replay_plan_undo_data(const entry_numbers *entries)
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

static bool add_named(const struct entry *undo, struct map *entries, struct error *err)
{
    json_t *data = entry_data(undo, err), *range;
    size_t i;
    bool ok = data != NULL;
    json_array_foreach(json_object_get(data, "ranges"), i, range)
    {
        int64_t last = json_integer_value(json_array_get(range, 1));
        for (int64_t seq = json_integer_value(json_array_get(range, 0));
             ok && seq <= last && seq < undo->seq; seq++)
            ok = map_put(entries, &seq) != NULL || error_no_memory(err);
    }
    json_decref(data);
    return ok;
}

struct undo_reader {
    struct map *undone;
    bool ok;
    struct error *err;
};

/* Newest first, so that an undo which was itself undone is already marked. */
static bool read_undo(void *context, const struct entry *entry)
{
    struct undo_reader *reader = context;
    return reader->ok = map_get(reader->undone, &entry->seq) != NULL ||
                        add_named(entry, reader->undone, reader->err);
}

static bool add_undone(struct store *store, int64_t last, struct map *undone, struct error *err)
{
    const struct ledger_query undos = { .before = last < INT64_MAX ? last + 1 : last,
                                        .kinds = 1 << ENTRY_UNDO,
                                        .newest_first = true };
    struct undo_reader reader = { undone, true, err };
    return ledger_read(store, &undos, read_undo, &reader, err) && reader.ok;
}

bool replay_plan_read_undone(struct store *store, int64_t last, struct map *undone,
                             struct error *err)
{
    *undone = MAP_OF(struct entry_number, seq);
    return add_undone(store, last, undone, err);
}

struct age_reader {
    int64_t time;
    struct undo_ages *ages;
    bool ok;
    struct error *err;
};

/* Newest first, as above. */
static bool read_undo_age(void *context, const struct entry *undo)
{
    struct age_reader *reader = context;
    struct undo_ages *ages = reader->ages;
    if (undo->time >= reader->time || map_get(&ages->recent, &undo->seq) != NULL)
        return reader->ok = add_named(undo, &ages->recent, reader->err);
    return reader->ok =
               (map_put(&ages->settled, &undo->seq) != NULL || error_no_memory(reader->err)) &&
               (map_get(&ages->undone, &undo->seq) != NULL ||
                add_named(undo, &ages->settled, reader->err));
}

bool replay_plan_read_undo_ages(struct store *store, int64_t time, struct undo_ages *ages,
                                struct error *err)
{
    const struct ledger_query undos = { .kinds = 1 << ENTRY_UNDO, .newest_first = true };
    struct age_reader reader = { time, ages, true, err };
    ages->recent = ages->settled = MAP_OF(struct entry_number, seq);
    return replay_plan_read_undone(store, INT64_MAX, &ages->undone, err) &&
           ledger_read(store, &undos, read_undo_age, &reader, err) && reader.ok;
}

void undo_ages_free(struct undo_ages *ages)
{
    map_free(&ages->undone);
    map_free(&ages->recent);
    map_free(&ages->settled);
}

/* What one user has said of one message, before the rebuild entry. */
struct last_label {
    struct label_key key;
    struct current_label current;
    int64_t first; /* entry, even an undone one */
    bool counts;   /* some entry is not undone */
    bool aged;     /* too old to be learned, so that giving it again is no duplicate */
};

bool replay_plan_open(struct replay_plan *plan, struct store *store, struct error *err)
{
    plan->undone = MAP_OF(struct entry_number, seq);
    plan->last_labels = MAP_OF(struct last_label, key);
    for (size_t i = 0; plan->undo != NULL && i < plan->undo->count; i++)
        if (map_put(&plan->undone, &plan->undo->items[i]) == NULL)
            return error_no_memory(err);
    return add_undone(store, plan->revised_at, &plan->undone, err);
}

void replay_plan_free(struct replay_plan *plan)
{
    map_free(&plan->undone);
    map_free(&plan->last_labels);
}

static bool note_label(void *context, const struct entry *entry)
{
    struct replay_plan *plan = context;
    struct label_key key = label_key_of(entry->user, &entry->fingerprint);
    struct last_label *last = map_put(&plan->last_labels, &key);
    if (last == NULL)
        return plan->has_labels = false;
    if (last->first == 0)
        last->first = entry->seq;
    if (map_get(&plan->undone, &entry->seq) != NULL)
        return true;
    bool aged = entry->time < plan->cutoff;
    struct current_label before = last->aged && !aged ? (struct current_label){ 0 } : last->current;
    last->current = label_after(before, entry);
    last->counts = true;
    if (last->current.entry == entry->seq)
        last->aged = aged;
    return true;
}

bool replay_plan_read_labels(struct replay_plan *plan, struct store *store, struct error *err)
{
    const struct ledger_query labels = { .before = plan->rebuilt_at,
                                         .kinds = 1 << ENTRY_FEEDBACK,
                                         .without_samples = true };
    if (plan->has_labels)
        return true;
    plan->has_labels = true;
    return ledger_read(store, &labels, note_label, plan, err) &&
           (plan->has_labels || error_no_memory(err));
}

static const struct last_label *find_label(const struct replay_plan *plan,
                                           const struct entry *entry, const struct digest *message)
{
    struct label_key key = label_key_of(entry->user, message);
    return map_get(&plan->last_labels, &key);
}

enum label_fate replay_plan_fate(const struct replay_plan *plan, const struct entry *entry)
{
    const struct last_label *last = find_label(plan, entry, &entry->fingerprint);
    if (last == NULL || last->current.entry != entry->seq || entry->label == LABEL_NONE)
        return FATE_GONE;
    return last->aged ? FATE_AGED : FATE_LEARNED;
}

bool replay_plan_is_replaced(const struct replay_plan *plan, const struct entry *entry,
                             const struct sample *sample)
{
    const struct digest message = sample_key(sample);
    if (digest_equal(&message, &entry->fingerprint))
        return false;
    const struct last_label *later = find_label(plan, entry, &message);
    return later != NULL && later->counts;
}

/* The earliest entry whose fate may depend on a certain one. */
struct reach {
    const struct replay_plan *plan;
    struct sample_codec *codec;
    int64_t first;
};

static bool reach_same_key(void *context, const struct entry *entry)
{
    struct reach *reach = context;
    const struct last_label *last = find_label(reach->plan, entry, &entry->fingerprint);
    if (entry->kind == ENTRY_FEEDBACK && last != NULL)
        reach->first = last->first;
    return true;
}

/* Format 1's key for the same message is in the sample. Without one, any entry may be it. */
static bool reach_old_key(void *context, const struct entry *entry)
{
    struct reach *reach = context;
    if (entry->kind != ENTRY_FEEDBACK)
        return true;
    struct sample *sample = sample_unpack(reach->codec, entry->data, &(struct error){ 0 });
    const struct last_label *old =
        sample != NULL ? find_label(reach->plan, entry, &sample->fingerprint) : NULL;
    if (sample == NULL)
        reach->first = 0;
    else if (old != NULL && old->first < reach->first)
        reach->first = old->first;
    sample_free(sample);
    return true;
}

/* Clears *fits if an entry in `these` but not in `others` matters up to that position. Before the
 * rebuild entry, taking a label out or putting it back decides whether an earlier one is current.
 */
static bool check_changes(struct replay_plan *plan, struct worker_context *worker,
                          const struct map *these, const struct map *others, int64_t position,
                          bool *fits, struct error *err)
{
    struct store *store = worker_store(worker, err);
    for (size_t i = 0; *fits && i < these->count; i++) {
        int64_t seq = ((const struct entry_number *)map_at(these, i))->seq;
        struct reach reach = { plan, worker->codec, seq };
        if (map_get(others, &seq) != NULL)
            continue;
        if (seq > position && seq < plan->rebuilt_at &&
            !(replay_plan_read_labels(plan, store, err) &&
              ledger_read(store, &LEDGER_ENTRY(seq), reach_same_key, &reach, err) &&
              ledger_read(store, &LEDGER_ENTRY(reach.first), reach_old_key, &reach, err)))
            return false;
        *fits = reach.first > position;
    }
    return true;
}

bool replay_plan_fits(struct replay_plan *plan, struct worker_context *worker,
                      const struct snapshot *snapshot, bool *fits, struct error *err)
{
    *fits = snapshot->rebuilt_at == plan->rebuilt_at;
    if (!*fits)
        return true;
    struct store *store = worker_store(worker, err);
    struct map then = { 0 };
    bool ok = store != NULL && replay_plan_read_undone(store, snapshot->revised_at, &then, err) &&
              check_changes(plan, worker, &plan->undone, &then, snapshot->position, fits, err) &&
              check_changes(plan, worker, &then, &plan->undone, snapshot->position, fits, err);
    map_free(&then);
    return ok;
}
