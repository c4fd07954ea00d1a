/* How much a label counts, by where it comes from, and which label replaces which. */
#ifndef LEARN_SOURCES_H
#define LEARN_SOURCES_H
#include "store/ledger.h"

#define FULL_VOTE 100 /* of a fully trusted report */

/* When a label leaves a correction, which forces the verdict on near-copies of its message. */
enum correcting {
    CORRECTS_NEVER,
    CORRECTS_ALWAYS,
    CORRECTS_IF_WRONG,  /* the site's model disagrees even after learning it */
    CORRECTS_IF_UNSURE, /* the model was not sure of it, and is still not safe on near-copies */
};

struct source_rules {
    int32_t vote;
    bool weighed_by_trust; /* otherwise it has full weight */
    bool affects_trust;    /* and counts towards the daily cap */
    bool weak;             /* inferred, so any other label replaces it */
    bool calibrates;       /* not picked for being a mistake */
    bool trains_personal;
    bool can_be_withheld;   /* as spam: see contributions.h */
    bool needs_confirming;  /* and is withheld from others until a second user agrees */
    unsigned sender_weight; /* how many users it counts for in its sender's record; 0: no mark */
    enum correcting corrects;
};

#define WEAK_SOURCES (1U << SOURCE_SILENCE | 1U << SOURCE_UPSTREAM | 1U << SOURCE_TRAP)

/* The rules for a feedback entry. */
const struct source_rules *source_rules(const struct entry *entry);
bool source_is_weak(enum source source);

/* The label that is in force for one user and message. */
struct current_label {
    enum label label; /* LABEL_NONE if there is none */
    enum source source;
    int64_t entry;
    unsigned sources; /* bits of all that have given this label, so that an undo of one leaves it */
};

enum outcome {
    OUTCOME_LEARNED,
    OUTCOME_RELABELLED,
    OUTCOME_DUPLICATE,
    OUTCOME_FORGOTTEN,
    OUTCOME_UNKNOWN, /* there was nothing to forget */
    OUTCOME_COUNT
};

extern const char *const outcome_names[OUTCOME_COUNT];

/* What a feedback entry does to the current label, and whether that is anything. */
enum outcome outcome_of(struct current_label current, const struct entry *entry);
bool outcome_changes(enum outcome outcome);

/* The current label after that entry. */
struct current_label label_after(struct current_label current, const struct entry *entry);
#endif
