#include "report/parts.h"

#include "base/map.h"

struct callback {
    struct filter *filter;
    labelled_fn *each;
    void *context;
    bool failed;
};

static bool pass_on(void *context, const struct entry *entry)
{
    struct callback *to = context;
    struct sample *sample = filter_unpack(to->filter, entry->data);

    to->failed = sample != NULL && !to->each(to->context, entry, sample);
    sample_free(sample);
    return false;
}

bool labelled_read(struct filter *filter, int64_t entry, labelled_fn *each, void *context,
                   struct error *err)
{
    struct callback to = { filter, each, context, false };

    return filter_read_ledger(filter, &LEDGER_ENTRY(entry), pass_on, &to, err) &&
           (!to.failed || error_no_memory(err));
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
        !filter_is_current(choosing->filter, entry->seq))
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

bool labelled_each(struct filter *filter, const char *user, labelled_fn *each, void *context,
                   struct error *err)
{
    struct choosing choosing = { .filter = filter, .chosen = MAP_OF(struct choice, fingerprint) };
    struct ledger_query query = { .kinds = 1U << ENTRY_FEEDBACK,
                                  .sources = 1U << SOURCE_REPORT | 1U << SOURCE_IMPORT,
                                  .user = user,
                                  .limit = LABELLED_MAX_SEARCHED,
                                  .newest_first = true,
                                  .without_samples = true };
    bool ok = filter_read_ledger(filter, &query, choose, &choosing, err) &&
              (!choosing.failed || error_no_memory(err));

    for (size_t i = 0; ok && i < choosing.chosen.count; i++) {
        const struct choice *choice = map_at(&choosing.chosen, i);
        ok = labelled_read(filter, choice->entry, each, context, err);
    }
    map_free(&choosing.chosen);
    return ok;
}
