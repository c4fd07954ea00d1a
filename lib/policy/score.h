/* From evidence to one user's score: a sum of named parts. */
#ifndef POLICY_SCORE_H
#define POLICY_SCORE_H
#include "accounts/accounts.h"
#include "accounts/settings.h"
#include "learn/apply.h"

/* All that a verdict depends on besides the message. None of it may change while it is in use. */
struct filter_view {
    struct settings *settings;
    const struct accounts *accounts;
    const struct learned *learned;
};

/* The work on one message that all its recipients share. */
struct scoring {
    const struct filter_view *view;
    const struct sample *sample;
    const struct features *features;
    struct model_score site;
    struct sketch sketch; /* made when it is first needed */
    bool sketched;
};

struct scoring scoring_start(const struct filter_view *view, struct tokenized *message);

/* In the order in which they are added. A part may depend on the sum before it. */
enum score_part {
    PART_SITE,            /* naive Bayes and the perceptron */
    PART_UNCONFIRMED,     /* holds back spam that only one other user has reported */
    PART_PERSONAL,        /* the user's personal model */
    PART_SITE_CORRECTION, /* towards the label of similar mail that the admin reported */
    PART_OWN_CORRECTION,  /* likewise for the user's own reports */
    PART_COUNT
};

struct user_score {
    const struct learned_user *user; /* NULL for the site, and for one who has given no feedback */
    double threshold;                /* the probability from which their mail is spam */
    double total, parts[PART_COUNT];
    struct nearest_correction site_correction, own_correction;
};

/* The name "" is the site. */
struct user_score score_for_user(struct scoring *scoring, const char *name);

/* Whether there are policy.min_learned of each class. */
bool is_trained(const struct filter_view *view, const int64_t counts[LABEL_COUNT]);
#endif
