/* One thread's means of turning ledger entries back into features. */
#ifndef FILTER_KNOWLEDGE_TUTOR_H
#define FILTER_KNOWLEDGE_TUTOR_H
#include "store/ledger.h"
#include "tokenize/tokenize.h"

struct tutor {
    struct store *store; /* borrowed */
    struct tokenizer *tokenizer;
    struct sample_codec *codec;
    /* The entry being applied, one that it replaces, and one that the model asks for. */
    struct features current, replaced, recalled;
    /* Set by a failing disk or memory, after which what was learned is not exact. A sample that
     * is gone or damaged is no failure: every replay passes it over alike. */
    bool failed;
    struct error error;
};

/* Close it even after a failure. */
bool tutor_open(struct tutor *tutor, struct store *store, uint64_t key, struct error *err);
void tutor_close(struct tutor *tutor);

/* The entry's sample, which the caller frees, with its features; or NULL. */
struct sample *tutor_unpack(struct tutor *tutor, const struct entry *entry,
                            struct features *features);

/* The features and fingerprint of the feedback entry with this number, if it can be had. */
bool tutor_fetch(struct tutor *tutor, int64_t seq, struct features *features,
                 struct digest *fingerprint);

void tutor_out_of_memory(struct tutor *tutor);
#endif
