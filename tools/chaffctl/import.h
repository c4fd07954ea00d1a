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
    struct plan *plan, *sent;
    struct inventory inventory;
    struct review review;
    size_t done; /* places of the plan that the daemon has acknowledged, or that were skipped */
    int64_t outcomes[OUTCOME_COUNT];
    int64_t noted; /* sent messages that named a correspondent */
};

/* Sends the messages of the plan to the daemon, in order, as one batch. SIGINT and SIGTERM end it
 * after the request under way, with ERROR_CONFLICT. */
bool upload_plan(struct import *import, struct error *err);

/* Tells the daemon whom the sent mail went to. It gets each message's header, and no body. */
bool upload_sent(struct import *import, struct error *err);
#endif
