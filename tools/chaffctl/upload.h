/* Sends the messages of a plan to the daemon, in order, as one batch. */
#ifndef CHAFFCTL_UPLOAD_H
#define CHAFFCTL_UPLOAD_H
#include "filter/filter.h"
#include "tools/chaffctl/command.h"
#include "tools/chaffctl/inventory.h"
#include "tools/chaffctl/review.h"

struct upload {
    struct call *call;
    struct plan *plan;
    struct inventory *inventory; /* gets the messages that are skipped after all */
    struct review *review;
    int64_t batch;
    size_t done; /* places of the plan that the daemon has acknowledged, or that were skipped */
    int64_t outcomes[OUTCOME_COUNT];
};

/* SIGINT and SIGTERM end it after the request under way, with ERROR_CONFLICT. */
bool upload_plan(struct upload *upload, struct error *err);
#endif
