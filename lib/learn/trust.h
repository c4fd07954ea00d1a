/* Reporter trust: how much a user's reports count in the site's model.
 *
 * People report mistakes, so honest reports contradict the model too. But its mistakes are mostly
 * near the border. What counts against a user is contradicting a sure verdict, or other people's
 * labels on the same message. */
#ifndef LEARN_TRUST_H
#define LEARN_TRUST_H
#include <stdbool.h>
#include <stdint.h>

/* Trust rests on the newest 50. The rest are kept to take the place of those that are taken back.
 */
#define TRUST_KEPT_REPORTS 64

/* Plain bytes without padding. Start from { 0 }. */
struct reporter_trust {
    struct trusted_report {
        uint32_t entry; /* the lower half of its number */
        uint16_t day;
        uint8_t against, disputes;
    } reports[TRUST_KEPT_REPORTS]; /* newest first */
    uint32_t count;
    uint32_t day;           /* of the last report */
    int32_t today;          /* reports on that day, including those that were taken back */
    int32_t disputes_today; /* those of them that stand, and that the model did not agree with */
};

void trust_count_report(struct reporter_trust *trust, int64_t entry, int64_t time, bool against,
                        bool disputes);
void trust_withdraw_report(struct reporter_trust *trust, int64_t entry);

/* From 0 to 1, as of that time. */
double trust_level(const struct reporter_trust *trust, int64_t time);

/* From 0 to 1: the weight of the report that was counted last, given how many of that day's
 * disputed the model. Each may be too near the border to cost trust, but hundreds would remake the
 * model. */
double trust_daily_weight(const struct reporter_trust *trust);

/* Whether the postmaster should hear of this user. */
bool trust_is_contrarian(const struct reporter_trust *trust, int64_t time);
#endif
