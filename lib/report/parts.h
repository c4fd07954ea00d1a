/* What the reports share among themselves. */
#ifndef REPORT_PARTS_H
#define REPORT_PARTS_H
#include "report/report.h"

/* LABEL, or null. */
json_t *report_label(enum label label);

/* NULL for everyone. */
const char *scope_user(const struct report_scope *scope);
/* Refuses a scope that is everyone's without being the admin's. */
bool scope_check(const struct report_scope *scope, struct error *err);

/* A SCAN. Its judgement is the user's own if the scope names one, and else the one that the client
 * was given; its action is always the client's. Silence does not count as a label. */
json_t *scan_json(struct filter *filter, const struct report_scope *scope,
                  const struct scan_record *record);
/* Where the newest record with an id is a follow-up, replaces it with the scan itself, and the
 * recipients of all. A failure leaves it as it is. */
void add_follow_ups(struct filter *filter, struct found_scan *found);
/* An ENTRY, for feedback. The sample may be NULL. */
json_t *feedback_json(struct filter *filter, const struct entry *entry,
                      const struct sample *sample);

/* The "message" of an exported item: all of the sample but its text. Its headers name no recipient
 * but this user. */
json_t *sample_json(struct filter *filter, const char *user, const struct sample *sample);

/* The "second_look" of STATS, for one user or with NULL for everyone. */
json_t *second_look_json(struct filter *filter, const char *user);

/* Judges a message, and gives the "features" and "text" of an EXPLANATION. With `discreet`, only
 * those header features are named that cannot name a recipient. */
json_t *evidence_json(struct filter *filter, const char *user, const struct sample *sample,
                      bool discreet, struct explanation *explanation);
/* Its "sender" and "unproven". */
json_t *sender_json(const struct explanation *explanation);
/* Its "addressee": the first of our users that the header names, or null. */
json_t *addressee_json(struct filter *filter, const struct sample *sample);
/* Its "similar", nearest first, among one user's labels or with NULL everyone's. */
json_t *similar_json(struct filter *filter, const char *user, const struct sample *sample,
                     struct error *err);

/* The newest messages that people have labelled: what explanations compare with. */
#define LABELLED_PER_CLASS 5000      /* and what `top` ranks */
#define LABELLED_MAX_SEARCHED 200000 /* ledger entries that are looked at to find them */

/* Both last for the call. Return false only without memory. */
typedef bool labelled_fn(void *context, const struct entry *entry, const struct sample *sample);

/* Each message once, by its newest current label, newest first; silence does not count. `user` is
 * NULL for everyone. */
bool labelled_each(struct filter *filter, const char *user, labelled_fn *each, void *context,
                   struct error *err);

/* One of them again, unless it has been erased meanwhile. */
bool labelled_read(struct filter *filter, int64_t entry, labelled_fn *each, void *context,
                   struct error *err);
#endif
