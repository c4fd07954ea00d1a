/* Spam reports that only one user has made, about mail that the site had not called spam. It may
 * be a newsletter that others want. The site's model learns from them, but that alone makes no
 * other user's mail from that sender, or near-copy, spam until someone else agrees. */
#ifndef LEARN_UNCONFIRMED_H
#define LEARN_UNCONFIRMED_H
#include "model/sketch.h"

#define MAX_UNCONFIRMED 1000 /* past it, the oldest is let go */

/* Plain bytes, saved as they are. Start from { 0 }. */
struct unconfirmed_reports {
    uint64_t count;
    struct unconfirmed_report {
        struct sketch sketch;
        int64_t entry;
        uint64_t user;
    } items[MAX_UNCONFIRMED];
};

void unconfirmed_add(struct unconfirmed_reports *reports, const struct unconfirmed_report *report);
void unconfirmed_withdraw(struct unconfirmed_reports *reports, int64_t entry);

/* Whether anyone but this user has an unconfirmed report on such mail. */
bool unconfirmed_covers(const struct unconfirmed_reports *reports, const struct sketch *sketch,
                        uint64_t user);

/* This user calls such mail spam too. Returns whether that confirmed anyone else's report. */
bool unconfirmed_confirm(struct unconfirmed_reports *reports, const struct sketch *sketch,
                         uint64_t user);
#endif
