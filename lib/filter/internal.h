/* What the files that carry out filter.h, users.h, query.h and revise.h share. */
#ifndef FILTER_INTERNAL_H
#define FILTER_INTERNAL_H
#include "filter/core/clock.h"
#include "filter/core/writer.h"
#include "filter/filter.h"

enum inference_pass {
    PASS_FRESH,      /* spam that is known on arrival */
    PASS_UNREPORTED, /* a young site's first ham */
    PASS_SILENCE,    /* verdicts that have stood for the grace period */
    PASS_COUNT
};

/* How far the job of inference.h has got. Only the thread that runs it uses this. */
struct inference_progress {
    int64_t until[PASS_COUNT]; /* scans before this time have had their chance to teach */
    int64_t scanned;           /* the number of scans at the last run for a young site */
};

struct filter {
    struct core core;
    struct writer *writer;
    struct store *store; /* the writer's; here only to be closed */
    struct maintenance *maintenance;
    struct watch *watch;
    struct second_look *second_look;
    struct digest admin_token;
    bool simulated;
    struct clock clock; /* behind filter_now(), unless that is simulated */
    _Atomic int64_t scanned, outcomes[OUTCOME_COUNT];
    _Atomic int64_t outgoing[2];                     /* by whether it was spam */
    _Atomic int64_t trimmed_early, trimmed_early_at; /* as in struct filter_status */
    struct inference_progress inference;
};

/* ERROR_MISSING if not. */
bool filter_batch_exists(struct filter *filter, int64_t batch, struct error *err);

/* Revokes the tokens that filter_restore() has marked. */
bool tokens_finish_restore(struct filter *filter, struct error *err);

/* Erases the users that it has marked. The rebuild and the scrubbing follow in the background. */
bool users_finish_restore(struct filter *filter, struct error *err);
#endif
