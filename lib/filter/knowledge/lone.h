/* Spam reports that rest on one user's word, about mail that the site had not called spam. It may
 * be a newsletter that others want. The site's model learns from them, but that alone makes no
 * other mailbox call the sender or a near-copy spam, until someone else agrees. */
#ifndef FILTER_KNOWLEDGE_LONE_H
#define FILTER_KNOWLEDGE_LONE_H
#include "model/sketch.h"

#define MAX_LONE_REPORTS 1000 /* past it, the oldest is let go */

/* Plain bytes, saved as they are. Start from { 0 }. */
struct lone_reports {
    uint64_t count;
    struct lone_report {
        struct sketch sketch;
        int64_t entry;
        uint64_t person;
    } items[MAX_LONE_REPORTS];
};

void lone_add(struct lone_reports *reports, const struct lone_report *report);
void lone_withdraw(struct lone_reports *reports, int64_t entry);

/* Whether anyone but this person has a lone report on such mail. */
bool lone_covers(const struct lone_reports *reports, const struct sketch *sketch, uint64_t person);

/* This person calls such mail spam too. Returns whether that ended anyone else's lone report. */
bool lone_confirm(struct lone_reports *reports, const struct sketch *sketch, uint64_t person);
#endif
