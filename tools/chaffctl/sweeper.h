/* Carries out the daemon's findings in Dovecot, or takes a sweep's moves back, and tells the daemon
 * of each step. It never deletes. */
#ifndef CHAFFCTL_SWEEPER_H
#define CHAFFCTL_SWEEPER_H
#include "tools/chaffctl/host/host.h"

struct sweeper {
    struct call *call;
    struct host host; /* its config and dovecot */
    int64_t sweep;    /* 0 until the first step */
};

/* Call sweeper_close() either way. */
bool sweeper_open(struct sweeper *sweeper, struct call *call, struct error *err);
void sweeper_close(struct sweeper *sweeper);

/* Each takes an item of the API, a Finding or a Step, and sets its "outcome" to a StepOutcome, or
 * to "labelled" where the user's own label keeps the message in place. With "failed", and with
 * "gone" for a user whom Dovecot lacks, there is a "note". */
void sweeper_move(struct sweeper *sweeper, json_t *finding);
void sweeper_move_back(struct sweeper *sweeper, json_t *step);
#endif
