#include "filter/knowledge/tutor.h"

#include "base/log.h"

bool tutor_open(struct tutor *tutor, struct store *store, uint64_t key, struct error *err)
{
    *tutor = (struct tutor){ .store = store,
                             .tokenizer = tokenizer_new(key),
                             .codec = sample_codec_new() };
    return (tutor->tokenizer != NULL && tutor->codec != NULL) || error_no_memory(err);
}

void tutor_close(struct tutor *tutor)
{
    if (tutor->tokenizer != NULL)
        tokenizer_free(tutor->tokenizer);
    if (tutor->codec != NULL)
        sample_codec_free(tutor->codec);
    features_free(&tutor->current);
    features_free(&tutor->replaced);
    features_free(&tutor->recalled);
}

void tutor_out_of_memory(struct tutor *tutor)
{
    tutor->failed = !error_no_memory(&tutor->error);
}

struct sample *tutor_unpack(struct tutor *tutor, const struct entry *entry,
                            struct features *features)
{
    struct error err;
    struct sample *sample = sample_unpack(tutor->codec, entry->data, &err);
    if (sample == NULL && err.kind != ERROR_UNAVAILABLE) {
        log_event(LOG_LEVEL_WARNING, "damaged_entry", "entry=%lld error=%s", (long long)entry->seq,
                  err.text);
        return NULL;
    }
    if (sample != NULL && tokenize(tutor->tokenizer, sample, features))
        return sample;
    sample_free(sample);
    tutor_out_of_memory(tutor);
    return NULL;
}

struct fetch {
    struct tutor *tutor;
    struct features *features;
    struct digest *fingerprint;
    bool found;
};

static bool take_entry(void *context, const struct entry *entry)
{
    struct fetch *fetch = context;
    struct sample *sample = tutor_unpack(fetch->tutor, entry, fetch->features);
    fetch->found = sample != NULL;
    *fetch->fingerprint = entry->fingerprint;
    sample_free(sample);
    return true;
}

bool tutor_fetch(struct tutor *tutor, int64_t seq, struct features *features,
                 struct digest *fingerprint)
{
    const struct ledger_query query = { .after = seq - 1, .before = seq + 1, .limit = 1 };
    struct fetch fetch = { tutor, features, fingerprint, false };
    if (!ledger_read(tutor->store, &query, take_entry, &fetch, &tutor->error))
        tutor->failed = true;
    return fetch.found;
}
