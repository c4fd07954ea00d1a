/* All that feedback has taught: the site's model, who said what of which message, and each
 * user's record and personal layer. It is a function of the ledger alone, and reads neither
 * clock nor config. No lock: const calls may run together, others need it alone. */
#ifndef FILTER_KNOWLEDGE_KNOWLEDGE_H
#define FILTER_KNOWLEDGE_KNOWLEDGE_H
#include "base/map.h"
#include "filter/knowledge/lone.h"
#include "filter/knowledge/recipe.h"
#include "filter/knowledge/record.h"
#include "filter/knowledge/tutor.h"
#include "filter/query.h"
#include "model/model.h"
#include "model/personal.h"

/* A user, or under the name "" the site. */
struct person {
    uint64_t key;
    char name[USER_SIZE];
    bool personal_only;
    int64_t labels[LABEL_COUNT]; /* that stand, silence apart */
    int64_t last_feedback;
    struct record record;
    struct personal layer;
};

struct opinion_key {
    uint64_t person;
    struct digest fingerprint;
};

/* One person's label on one message. */
struct opinion {
    struct opinion_key key;
    struct current_label standing;
    int32_t vote; /* its say in the site's label; positive is spam */
    float step;   /* that their perceptron took */
};

/* The site counts a message once, under the label that the votes give it. */
struct topic {
    struct digest fingerprint;
    int64_t votes;
    int32_t opinions[LABEL_COUNT]; /* by label; those from silence under LABEL_NONE */
    enum label taught;
    int64_t taught_entry; /* whose sample the model saw */
    float taught_weight;
    struct receipt receipt;
};

struct tally {
    int64_t position;   /* the last entry applied */
    int64_t rebuilt_at; /* the rebuild entry that this rests on */
    int64_t learned[LABEL_COUNT], site[LABEL_COUNT], silence;
    int64_t last_feedback;
    int64_t trials; /* ever; the newest FILTER_MAX_TRIALS are kept, in a ring */
};

struct knowledge {
    struct recipe recipe;
    struct tally tally;
    struct model *model;
    struct map people, opinions, topics;
    struct map undone; /* of entry numbers */
    struct lone_reports lone;
    struct trial trials[FILTER_MAX_TRIALS];
};

struct undone {
    int64_t seq;
};

struct knowledge *knowledge_new(const struct recipe *recipe);
void knowledge_free(struct knowledge *knowledge);

struct opinion_key opinion_key_of(const char *user, const struct digest *fingerprint);

/* NULL for one who has given no feedback. */
const struct person *knowledge_person(const struct knowledge *knowledge, const char *user);

/* The same, but adds them. NULL without memory. */
struct person *knowledge_enrol(struct knowledge *knowledge, const char *user);

struct current_label knowledge_standing(const struct knowledge *knowledge, const char *user,
                                        const struct digest *fingerprint);

/* The weight that the site gives this person's reports at that time, before the daily cap. */
double knowledge_trust(const struct knowledge *knowledge, const struct person *person,
                       int64_t time);

size_t knowledge_bytes(const struct knowledge *knowledge);

/* What a feedback entry does to the label that stands, and whether that is anything. */
enum outcome outcome_of(struct current_label standing, const struct entry *entry);
bool outcome_changes(enum outcome outcome);

/* Applies one feedback entry. Sample and reading are NULL for LABEL_NONE. Trouble is noted in
 * the tutor. model_thin() must follow. */
void knowledge_learn(struct knowledge *knowledge, struct tutor *tutor, const struct entry *entry,
                     const struct sample *sample, struct reading *reading);

/* In the layout of this build; knowledge_load() gives NULL for any other. */
bool knowledge_save(const struct knowledge *knowledge, FILE *out);
struct knowledge *knowledge_load(FILE *in);
#endif
