/* What the tokenizer makes of a message. */
#ifndef TOKENIZE_FEATURES_H
#define TOKENIZE_FEATURES_H
#include "base/array.h"
#include "mail/sender.h"

#define TOKENIZE_MAX_FEATURES 4096 /* of one message */

enum view {
    VIEW_HEADER,   /* header fields and the envelope */
    VIEW_BODY,     /* Subject, text, markup, links and the list of parts */
    VIEW_ATTACHED, /* the text of attachments. It is FEATURE_UNSEEN, and counts only in passages */
    VIEW_COUNT
};

enum feature_flag {
    FEATURE_WORD = 1 << 0,   /* a single word of the Subject or the visible text */
    FEATURE_PAIR = 1 << 1,   /* two adjacent such words */
    FEATURE_UNSEEN = 1 << 2, /* from text that the user is not shown: it earns no ham credit */
    FEATURE_DIGITS = 1 << 3, /* a word or pair that holds a digit, as dates and tracking ids do */
};

struct feature {
    uint64_t hash; /* keyed; never 0 */
    uint8_t view;
    uint8_t flags;
    uint16_t count; /* how often it occurred */
};

/* About forty words in a row, with their pairs. Two adjacent runs make a passage. */
struct run {
    uint32_t first, count; /* in run_features */
    enum sample_field field;
    uint32_t text_start, text_end; /* bytes in that field */
};

/* Each feature once, in an order that the key does not affect. Start from { 0 }; a set that is
 * used again keeps its memory. */
struct features {
    struct feature *items;
    size_t count, capacity;
    size_t header_count, subject_count; /* these come first, in this order */
    struct sender sender;
    bool deceptive; /* it has a trick, or its sender is not who it claims to be */
    /* All of the text, also past the budget of `items`. */
    ARRAY_OF(struct run) runs;
    ARRAY_OF(struct feature) run_features;
};

/* Where a feature came from. */
struct feature_origin {
    size_t index;     /* into features.items */
    const char *name; /* readable, on one line, such as "cheap pills" or "from:example.org" */
    /* For FEATURE_WORD and FEATURE_PAIR, the field and the bytes in it; otherwise len is 0. */
    enum sample_field field;
    size_t offset, len;
};

typedef void feature_origin_fn(void *context, const struct feature_origin *origin);
#endif
