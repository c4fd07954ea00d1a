/* Applies one feedback entry to the learned state: to its author's trust and personal model, to
 * the votes on its message, and through those to the site's model.
 *
 * That can take the messages of earlier entries: one whose label is replaced, or one that the model
 * rehearses. The caller loads them beforehand, so that applying never waits for a disk. */
#ifndef LEARN_APPLY_H
#define LEARN_APPLY_H
#include "learn/learned.h"

#define MAX_EARLIER (2 + MODEL_MAX_REHEARSALS + MODEL_STARTER_REHEARSALS)

struct earlier_message {
    int64_t entry;
    bool found; /* the entry may have been deleted since */
    struct digest message;
    struct features features;
};

/* Start from { 0 }. Using it again keeps the memory of its features. */
struct earlier_messages {
    struct earlier_message items[MAX_EARLIER];
    size_t count;
};

/* Sets the count and each `entry`, for the caller to fill in the rest. */
void learned_list_earlier(const struct learned *learned, const struct entry *entry,
                          struct earlier_messages *earlier);

/* The entry's own message. */
struct tokenized {
    const struct sample *sample;
    struct cached_score score; /* has the features */
    bool has_outline;
    struct outline outline;
};

/* Makes it when it is first needed. */
const struct outline *tokenized_outline(struct tokenized *message);

/* `message` is not read for LABEL_NONE. model_prune() must follow. False without memory: the state
 * then still scores, but is no longer what a replay would give. */
bool learned_apply(struct learned *learned, const struct entry *entry, struct tokenized *message,
                   const struct earlier_messages *earlier);
#endif
