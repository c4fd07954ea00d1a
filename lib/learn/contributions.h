/* What recent reports have added to the site's model. A spam report's is left out again for
 * mail that resembles the reported message but should not suffer for it:
 *
 * - for other users, until a second one agrees: it may be a newsletter that they want;
 * - for everyone, where the report does not apply: it may have been a forgery of this sender.
 *
 * What a user's ham report has added is left out likewise, for a forgery of its sender.
 *
 * Start from { 0 }. */
#ifndef LEARN_CONTRIBUTIONS_H
#define LEARN_CONTRIBUTIONS_H
#include "learn/reports.h"
#include "model/model.h"

#define MAX_CONTRIBUTIONS 1000 /* past it, the oldest counts for all mail */

struct contribution {
    struct report report;
    uint64_t user;
    int64_t confirmed_by; /* the entry that agrees; its own if it needs none; 0 while it waits */
    float personal_step;
    struct model_change change;
};

struct contributions {
    size_t first, count;
    struct contribution items[MAX_CONTRIBUTIONS]; /* a ring, oldest first */
};

/* Takes over the contribution's change. */
void contributions_add(struct contributions *all, const struct contribution *contribution);
void contributions_remove(struct contributions *all, int64_t entry);
void contributions_free(struct contributions *all);

/* Confirms other users' reports of such mail. Returns the entry of one of them, or 0. */
int64_t contributions_confirm(struct contributions *all, const struct report *report,
                              uint64_t user);
void contributions_unconfirm(struct contributions *all, int64_t entry);

/* The changes to leave out of this user's score of a message. */
struct withheld {
    const struct model_change *changes[MAX_CONTRIBUTIONS];
    size_t count;
    double personal; /* about what the user's own reports among them add to their personal score */
};

/* Adds the spam reports to `withheld`: all, or only the user's own. `known` is as for
 * report_applies(). */
void contributions_withhold_spam(const struct contributions *all, const struct outline *message,
                                 uint64_t user, bool known, bool only_own,
                                 struct withheld *withheld);

/* The same for this user's ham reports, on mail that names their sender with a weaker proof. */
void contributions_withhold_ham(const struct contributions *all, const struct outline *message,
                                uint64_t user, struct withheld *withheld);

size_t contributions_bytes(const struct contributions *all);

/* Loading needs empty contributions, which must be freed even after a failure. */
bool contributions_save(const struct contributions *all, FILE *out);
bool contributions_load(struct contributions *all, FILE *in);
#endif
