/* From a score to a verdict and an action, by an ordered table of rules. */
#ifndef POLICY_JUDGE_H
#define POLICY_JUDGE_H
#include "policy/score.h"
#include "store/history.h"

/* Why the verdict was reached. It points into the view, so use it before that is closed. */
struct reason {
    const struct list_entry *listed; /* for RULE_ALLOW and RULE_BLOCK */
    const struct list_entry
        *unproven; /* an allow entry that matched, but the sender lacked proof */
    struct sender_evidence sender;
    struct contact_match contact;
    struct viewer viewer;
    size_t run;         /* as in struct model_score */
    int64_t correction; /* for RULE_CORRECTION: the entry of the reported near-copy */
};

/* The user "" is the site. `reason` may be NULL. */
struct judgement judge(struct scoring *scoring, const char *user, struct reason *reason);

/* The one answer for a message whose recipients have been judged: the site's numbers, their verdict
 * if they agree and else the site's, and the mildest of their actions. `incomplete` says that
 * there are other recipients besides. */
struct judgement judge_for_all(struct scoring *scoring, const struct scan_recipient *recipients,
                               size_t count, bool incomplete);
#endif
