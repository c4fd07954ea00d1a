#include "report/labelled.h"

#include "base/map.h"
#include "report/parts.h"

struct reading {
    struct workspace *workspace;
    labelled_fn *each;
    void *context;
    bool failed;
};

static bool offer(void *context, const struct entry *entry)
{
    struct reading *reading = context;
    struct sample *sample = unpack_kept(reading->workspace, entry->data);
    struct labelled message = { entry->seq,    entry->time, entry->label,
                                entry->source, entry->user, sample };

    reading->failed = sample != NULL && !reading->each(reading->context, &message);
    sample_free(sample);
    return false;
}

bool labelled_read(struct workspace *workspace, int64_t entry, labelled_fn *each, void *context,
                   struct error *err)
{
    struct reading reading = { workspace, each, context, false };
    struct ledger_query query = { .after = entry - 1, .before = entry + 1, .limit = 1 };

    return ledger_read(workspace->store, &query, offer, &reading, err) &&
           (!reading.failed || error_no_memory(err));
}

struct choice {
    struct digest fingerprint;
    int64_t entry;
};

struct choosing {
    struct filter *filter;
    struct map chosen; /* of struct choice, in the order of their choosing */
    size_t counts[LABEL_COUNT];
    bool failed;
};

static bool choose(void *context, const struct entry *entry)
{
    struct choosing *choosing = context;

    if (choosing->counts[entry->label] == LABELLED_PER_CLASS ||
        map_get(&choosing->chosen, &entry->fingerprint) != NULL ||
        !feedback_stands(choosing->filter, entry))
        return true;

    struct choice *choice = map_put(&choosing->chosen, &entry->fingerprint);
    if (choice == NULL) {
        choosing->failed = true;
        return false;
    }
    choice->entry = entry->seq;
    choosing->counts[entry->label]++;
    return choosing->counts[LABEL_HAM] < LABELLED_PER_CLASS ||
           choosing->counts[LABEL_SPAM] < LABELLED_PER_CLASS;
}

bool labelled_each(struct filter *filter, struct workspace *workspace, const char *user,
                   labelled_fn *each, void *context, struct error *err)
{
    struct choosing choosing = { .filter = filter, .chosen = MAP_OF(struct choice, fingerprint) };
    struct ledger_query query = { .kinds = 1U << ENTRY_FEEDBACK,
                                  .sources = 1U << SOURCE_REPORT | 1U << SOURCE_IMPORT,
                                  .user = user,
                                  .limit = LABELLED_MAX_SEARCHED,
                                  .newest_first = true,
                                  .without_samples = true };
    bool ok = ledger_read(workspace->store, &query, choose, &choosing, err) &&
              (!choosing.failed || error_no_memory(err));

    for (size_t i = 0; ok && i < choosing.chosen.count; i++) {
        const struct choice *choice = map_at(&choosing.chosen, i);
        ok = labelled_read(workspace, choice->entry, each, context, err);
    }
    map_free(&choosing.chosen);
    return ok;
}
