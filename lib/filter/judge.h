/* From a message to one mailbox's verdict and action: scores, lists, corrections, thresholds. */
#ifndef FILTER_JUDGE_H
#define FILTER_JUDGE_H
#include "filter/directory.h"
#include "filter/knowledge/knowledge.h"

/* What verdicts rest on. The caller keeps all three still. */
struct court {
    const struct config_policy *policy;
    const struct directory *directory;
    const struct knowledge *knowledge;
};

/* One message before one court: the part of the work that all its mailboxes share. */
struct hearing {
    const struct court *court;
    const struct sample *sample;
    const struct features *features;
    struct model_score site;
    struct sketch sketch; /* made when it is first needed */
    bool sketched;
};

struct hearing hearing_open(const struct court *court, const struct sample *sample,
                            const struct features *features);

/* The same for a message that is heard more than once before one court. */
struct hearing hearing_reopen(const struct court *court, const struct sample *sample,
                              struct reading *reading);

/* What stands behind a judgement; valid while the court is still. */
struct grounds {
    const struct listed *listed;
    int64_t correction;
};

/* The user "" is the site. `grounds` may be NULL. */
struct judgement judge(struct hearing *hearing, const char *user, struct grounds *grounds);

/* Whether there are policy->min_learned of each class. */
bool judge_is_trained(const struct config_policy *policy, const int64_t counts[LABEL_COUNT]);

/* The part of the mailbox's perceptron that counts. */
double judge_taste_share(const struct person *person);
#endif
