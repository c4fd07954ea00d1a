/* The tokenizer's inside: gathers distinct features, and names them on request. */
#ifndef TOKENIZE_COLLECT_H
#define TOKENIZE_COLLECT_H
#include "tokenize/runs.h"

#define COLLECT_SLOTS (4 * TOKENIZE_MAX_FEATURES)

/* Features of one kind. Equal text in two families makes two features. */
struct family {
    struct span name; /* stands before a colon in its features' names; empty for plain words */
    uint64_t salt;
    uint8_t view;
};

/* Those of the header view come before FAMILY_PROSE. */
enum family_id {
    FAMILY_AUTH,
    FAMILY_CLIENT,
    FAMILY_FAILED_SENDER,
    FAMILY_HEADER,
    FAMILY_HELO,
    FAMILY_MAIL_FROM,
    FAMILY_MISMATCH,
    FAMILY_RECEIVED,
    FAMILY_SENDER,
    FAMILY_SENDER_NAME,
    FAMILY_PROSE,
    FAMILY_ALTERNATIVE,
    FAMILY_FILE,
    FAMILY_HIDDEN,
    FAMILY_HTML,
    FAMILY_IMAGE,
    FAMILY_LINK,
    FAMILY_PART,
    FAMILY_PATH,
    FAMILY_STEM,
    FAMILY_SUBJECT,
    FAMILY_TRICK,
    FAMILY_COUNT
};

struct tokenizer {
    uint64_t key;
    struct family families[FAMILY_COUNT];
    struct lookalikes *lookalikes;
    /* For the message in hand. */
    const struct sample *sample;
    struct features *out;
    size_t limit;  /* features past this count are passed over */
    uint8_t flags; /* if set, every feature gets these instead of its own */
    bool disguised;
    feature_origin_fn *each;
    void *context;
    struct buf name;
    struct run_cutter cutter;
    uint16_t slots[COLLECT_SLOTS]; /* feature numbers from 1, probed linearly */
};

/* Fills in the families, once the key is set. */
void collect_init(struct tokenizer *tokenizer);

/* The family for the words of a header field. A sender chooses the field's name, so it is never
 * one of the tokenizer's own families, nor named like one. The result points to `room`. */
#define FIELD_FAMILY_SIZE 32
struct family family_of_field(const struct tokenizer *tokenizer, struct span name,
                              char room[FIELD_FAMILY_SIZE]);

/* Lets what follows add this many new features, so that no part of a message can crowd out
 * another. */
void collect_allow(struct tokenizer *tokenizer, size_t features);
bool collect_is_full(const struct tokenizer *tokenizer);

/* One feature of the whole text, without regard to ASCII case. Empty text gives none. */
void collect_value(struct tokenizer *tokenizer, const struct family *family, struct span text);

/* A feature of FAMILY_TRICK, which also marks the message as deceptive. */
void collect_trick(struct tokenizer *tokenizer, const char *name);

/* The words and adjacent pairs of the text, until max_words of them were new. */
void collect_words(struct tokenizer *tokenizer, const struct family *family, struct span text,
                   size_t max_words);

/* The same for SAMPLE_SUBJECT, SAMPLE_TEXT or SAMPLE_ATTACHED_TEXT, with punctuation and stems, in
 * its own budget. The last two are also cut into runs, to their end. */
void collect_prose(struct tokenizer *tokenizer, enum sample_field field, size_t max_words);

/* The words of the text that the prose lacks, as FEATURE_UNSEEN. They hash as prose does, so
 * spam text that is wrongly taken for hidden is still known. */
void collect_unseen(struct tokenizer *tokenizer, enum family_id id, struct span text);
#endif
