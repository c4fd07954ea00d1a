/* The learned state: the site's model, who gave which message which label, and each user's trust
 * and personal model. It is a function of the ledger alone, and reads no clock, config or disk.
 * apply.h changes it. No lock: const calls may run together, others need it alone. */
#ifndef LEARN_LEARNED_H
#define LEARN_LEARNED_H
#include "accounts/addresses.h"
#include "learn/contributions.h"
#include "learn/corrections.h"
#include "learn/senders.h"
#include "learn/settings.h"
#include "learn/sources.h"
#include "learn/trust.h"
#include "learn/weak_quota.h"
#include "model/model.h"
#include "model/personal.h"

/* A user, or under the name "" the site. */
struct learned_user {
    uint64_t key;
    char name[USER_SIZE];
    bool personal_only;
    uint16_t owner;              /* of their private features */
    int64_t labels[LABEL_COUNT]; /* their current ones, weak labels apart */
    int64_t taught_ham;          /* messages that the site's model has learned as their ham */
    int64_t last_feedback;
    struct reporter_trust trust;
    struct personal_model personal;
    struct corrections corrections;
};

struct label_key {
    uint64_t user;
    struct digest message; /* its sample_key() */
};

/* One user's label on one message. */
struct user_label {
    struct label_key key;
    struct current_label current;
    int32_t vote; /* towards the site's label; positive is spam */
    float step;   /* that their personal model took */
};

/* The site's model learns a message once, under the label that wins the users' votes. */
struct message_votes {
    struct digest message; /* its sample_key() */
    int64_t votes;
    int32_t labels[LABEL_COUNT]; /* how many users gave each; weak labels are under LABEL_NONE */
    enum label taught;           /* what the model has learned it as */
    int64_t taught_entry;        /* whose sample the model saw */
    uint64_t teacher;            /* the key of the user who gave it */
    float taught_weight;
    struct applied_update applied;
};

struct learned_counts {
    int64_t position;   /* the last ledger entry applied */
    int64_t steps;      /* feedback entries applied */
    int64_t rebuilt_at; /* the rebuild entry that it starts from; 0 in a stand-in */
    int64_t revised_at; /* the last such entry or undo taken in; 0 if it skipped any entry */
    int64_t learned[LABEL_COUNT]; /* distinct messages that someone gave each label */
    int64_t site[LABEL_COUNT];    /* messages that the site's model was taught as each */
    int64_t weak[SOURCE_COUNT];   /* current weak labels */
    int64_t last_feedback;        /* 0 for never; silence does not count */
    int64_t most_ham;             /* the highest taught_ham of any user */
    int64_t validation;           /* validation scores ever noted */
};

/* The score that an imported message had just before it was learned. */
struct validation_score {
    float score;
    uint32_t spam;
};

#define MAX_VALIDATION_SCORES 50000

struct entry_number {
    int64_t seq;
};

struct learned {
    struct learner_settings settings;
    struct learned_counts counts;
    struct model *model;
    struct map users, labels, messages;
    struct map current,
        undone; /* entry numbers: of the current labels, and those that an undo names */
    struct senders senders;
    struct map quota; /* what the weak labels have used of it */
    struct contributions contributions;
    struct validation_score validation[MAX_VALIDATION_SCORES]; /* a ring of the newest */
};

struct learned *learned_new(const struct learner_settings *settings);
void learned_free(struct learned *learned);

struct label_key label_key_of(const char *name, const struct digest *message);

/* NULL for one who has given no feedback. */
const struct learned_user *learned_user(const struct learned *learned, const char *name);

/* The same, but adds them. NULL without memory. */
struct learned_user *learned_add_user(struct learned *learned, const char *name);

/* Leaves nothing to be found under the user's name. What they taught the site stays, so a rebuild
 * must follow. */
void learned_hide_user(struct learned *learned, struct learned_user *user);

/* Whether it only serves until the ledger has been replayed, and knows nothing of it. */
bool learned_is_stand_in(const struct learned *learned);

/* Changes the user's taught_ham. */
void learned_count_ham(struct learned *learned, struct learned_user *user, int change);

/* How that user reads the site's model. NULL is one who has given no feedback. */
struct viewer learned_viewer(const struct learned *learned, const struct learned_user *user);

struct current_label learned_label(const struct learned *learned, const char *name,
                                   const struct digest *message);

/* The weight that the site gives this user's reports at that time, before the daily cap. */
double learned_trust(const struct learned *learned, const struct learned_user *user, int64_t time);

/* Whether anyone has labelled mail from this sender, with its proof. */
bool learned_knows_sender(const struct learned *learned, const char *name,
                          const struct sender_key *sender);

int64_t learned_weak_count(const struct learned_counts *counts);
size_t learned_validation_count(const struct learned *learned);
size_t learned_bytes(const struct learned *learned);

/* In the layout of this build; learned_load() gives NULL for any other. */
bool learned_save(const struct learned *learned, FILE *out);
struct learned *learned_load(FILE *in);
#endif
