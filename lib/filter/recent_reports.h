/* The reports of the last days, and whether they are reason enough to move a user's mail. */
#ifndef FILTER_RECENT_REPORTS_H
#define FILTER_RECENT_REPORTS_H
#include "base/array.h"
#include "filter/sweep.h"
#include "learn/reports.h"

/* The newest count. The second keeps one user from crowding out the others. */
#define RECENT_MAX_REPORTS 10000
#define RECENT_MAX_OF_USER 500

struct recent_report {
    struct report report;
    struct likeness likeness;
    struct digest user; /* see reporter_key() */
    bool by_admin;
    bool trusted; /* it may speak for other users' mail */
};

typedef ARRAY_OF(struct recent_report) recent_reports;

struct digest reporter_key(const char *user);

/* Fills an empty list, by user, with the plain reports since then that still stand. Implied ones
 * may be a mail client's doing, and imports are about old mail. Free it even after a failure. */
bool recent_reports_read(struct filter *filter, int64_t since, recent_reports *reports,
                         bool *complete, struct error *err);

/* Replaces `near` with those of `all` that may be of a near-copy of this message, in their order.
 */
void recent_reports_near(const recent_reports *all, const struct outline *message,
                         recent_reports *near);

/* Sets the finding's grounds and campaign, from its user and label. `known` is as for
 * report_applies(), and `regular` says that its sender's mail was let in on earlier days. */
void recent_reports_weigh(const recent_reports *near, const struct outline *message, bool known,
                          bool regular, struct finding *finding);
#endif
