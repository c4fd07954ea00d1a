/* What an import's scores say, each taken before its message was learned: how accurate the filter
 * is on the newest mail, and which labels look wrong. */
#ifndef CHAFFCTL_REVIEW_H
#define CHAFFCTL_REVIEW_H
#include <jansson.h>

#include "base/array.h"
#include "base/map.h"
#include "mailbox/plan.h"
#include "model/measure.h"

#define REVIEW_MAX_TESTED 10000 /* of the newest fifth */
#define REVIEW_SUSPECTS 20

struct review {
    double threshold;
    int64_t known[LABEL_COUNT]; /* messages that the site has learned so far */
    size_t first_tested;        /* a place in the plan */
    ARRAY_OF(struct scored) tested;
    struct review_counts {
        json_int_t judged[LABEL_COUNT], wrong[LABEL_COUNT];
    } all, new_senders;
    struct map bodies;
    uint64_t seed;
    size_t suspect_count;
    struct suspect {
        size_t place;
        double contradiction, probability;
    } suspects[REVIEW_SUSPECTS + 1]; /* strongest first; the last is the one that drops out */
};

/* `stats` is the API's, from before the import. */
void review_start(struct review *review, const json_t *stats, size_t messages);
void review_free(struct review *review);

/* False for a second copy, such as that of another recipient, which is no fair test. */
bool review_is_new(struct review *review, struct span message);

/* Takes the API's answer about a message that was new. */
void review_note(struct review *review, size_t place, enum label label, const json_t *answer);

/* {"spam", "ham", "false_positives", "misses", "accuracy", "roca_error"}, the last two in per cent,
 * and the first four again in "new_senders"; or null if too little was tested. */
json_t *review_accuracy(const struct review *review);

/* [{"message", "user", "label", "probability", "sender", "subject"}] */
json_t *review_suspects(const struct review *review, struct plan *plan);

void review_show(const json_t *accuracy, const json_t *suspects);
#endif
