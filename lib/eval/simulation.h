/* Plays labelled mail through a filter of its own, in a temporary folder, with the feedback that a
 * user would give. Each message is judged before anything is learned from it. */
#ifndef EVAL_SIMULATION_H
#define EVAL_SIMULATION_H
#include "filter/filter.h"

/* Where only errors are reported, this many messages are first learned in full. */
#define SIMULATION_TAUGHT_FIRST 200

/* A new site has so many mailboxes, and so many of them ever report. */
#define SIMULATION_MAILBOXES 300
#define SIMULATION_REPORTERS 100

/* How feedback is given. Times are counted in messages. */
struct feedback_mode {
    bool errors_only; /* a user reports wrong verdicts; otherwise the site imports labels */
    bool new_site;   /* with errors_only: many users, nothing taught first, and every ham rescued */
    double upstream; /* the share of spam that an earlier filter flags; 0: there is none */
    double report_rate; /* the chance that feedback is given at all */
    double noise;       /* the chance that the user mistakes a message for the other class */
    int64_t delay;      /* until feedback is given */
    int64_t grace;      /* until silence teaches; 0: never */
    uint64_t seed;
};

struct simulated {
    bool spam;
    bool new_sender; /* no earlier message had its From address. False if it has none */
    struct judgement judgement;
};

struct simulation;

/* Of the config, the folder, the store, the aliases and the grace period are replaced. */
struct simulation *simulation_open(const struct config *config, const struct feedback_mode *mode,
                                   struct error *err);

/* Removes the folder. NULL is allowed. */
void simulation_close(struct simulation *simulation);

/* Delivers the next message, and gives the feedback that is due by then. */
bool simulation_deliver(struct simulation *simulation, struct span message, bool spam,
                        struct simulated *result, struct error *err);

/* Only judges it. No time passes. */
bool simulation_judge(struct simulation *simulation, struct span message, bool spam,
                      struct simulated *result, struct error *err);

struct simulation_counts {
    size_t taught, silence; /* pieces of feedback given, and inferred */
    size_t features;
};

struct simulation_counts simulation_counts(struct simulation *simulation);

/* The next of a seeded series of numbers in [0, 1). */
double simulation_draw(uint64_t *state);
#endif
