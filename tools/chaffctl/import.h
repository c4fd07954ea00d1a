/* One run of `chaffctl import`. */
#ifndef CHAFFCTL_IMPORT_H
#define CHAFFCTL_IMPORT_H
#include "filter/filter.h"
#include "tools/chaffctl/command.h"
#include "tools/chaffctl/inventory.h"
#include "tools/chaffctl/review.h"

struct import {
    struct call *call;
    const char *first_source;
    int64_t inbox_age, batch;
    struct plan *plan;
    struct inventory inventory;
    struct review review;
    size_t done; /* places of the plan that the daemon has acknowledged, or that were skipped */
    int64_t outcomes[OUTCOME_COUNT];
};

/* Sends the messages of the plan to the daemon, in order, as one batch. SIGINT and SIGTERM end it
 * after the request under way, with ERROR_CONFLICT. */
bool upload_plan(struct import *import, struct error *err);
#endif
