/* From evidence to one user's score: the site's score, and a sum of named parts. */
#ifndef POLICY_SCORE_H
#define POLICY_SCORE_H
#include "accounts/accounts.h"
#include "accounts/settings.h"
#include "learn/apply.h"
#include "policy/sender.h"

/* All that a verdict depends on besides the message. None of it may change while it is in use. */
struct filter_view {
    struct settings *settings;
    const struct accounts *accounts;
    const struct learned *learned;
    const struct contacts *contacts;
};

/* The work on one message that all its recipients share. */
struct scoring {
    const struct filter_view *view;
    const struct sample *sample;
    const struct features *features;
    struct tokenized *message; /* that has those two */
    /* Whether the site's score may use what was taught without a user. Only the admin may hear
     * that one. */
    bool for_admin;
    /* Each is made when it is first needed. */
    bool has_contact_query;
    struct contact_query contact_query;
    uint64_t withheld_hash; /* names the changes that `without` leaves out, and for whom; 0 for none
                               yet */
    double without;
};

struct scoring scoring_start(const struct filter_view *view, struct tokenized *message,
                             bool for_admin);

struct user_score {
    const struct learned_user *user; /* NULL for the site, and for one who has given no feedback */
    double threshold;                /* the probability from which their mail is spam */
    struct viewer viewer;
    struct model_score site;
    double total, parts[PART_COUNT];
    struct contact_match contact;
    struct sender_evidence sender;
    double withheld_personal; /* as in struct withheld */
    struct nearest_correction site_correction, own_correction;
};

/* The name "" is the site. */
struct user_score score_for_user(struct scoring *scoring, const char *name);

/* Whether there are policy.min_learned of each class. */
bool is_trained(const struct filter_view *view, const int64_t counts[LABEL_COUNT]);

/* Until the site's model has this many of each class, it misses much spam that others catch. */
#define MATURE_AT 200

bool is_mature(const struct filter_view *view);
#endif
