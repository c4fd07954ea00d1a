#include "learn/trust.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/when.h"

#define COUNTED_REPORTS 50
#define KEPT_PER_DAY 0.9 /* so a report's weight halves in a week */

/* Everyone starts with this many good reports. */
#define GOODWILL 4

/* Trust falls from 1 to 0 between these shares of reports against the rest. */
#define SHARE_TRUSTED 0.2
#define SHARE_DISTRUSTED 0.5

#define CONTRARIAN_REPORTS 12

#define DAILY_DISPUTES 12 /* count in full. At twice as many, they count for nothing */

void trust_count_report(struct reporter_trust *trust, int64_t entry, int64_t time, bool against,
                        bool disputes)
{
    trust->today = (time / WHEN_DAY == trust->day ? trust->today : 0) + 1;
    trust->disputes_today = (trust->today > 1 ? trust->disputes_today : 0) + disputes;
    trust->day = (uint32_t)(time / WHEN_DAY);
    trust->count += trust->count < TRUST_KEPT_REPORTS;
    memmove(trust->reports + 1, trust->reports, (trust->count - 1) * sizeof *trust->reports);
    trust->reports[0] =
        (struct trusted_report){ (uint32_t)entry, (uint16_t)trust->day, against, disputes };
}

void trust_withdraw_report(struct reporter_trust *trust, int64_t entry)
{
    for (size_t i = 0; i < trust->count; i++)
        if (trust->reports[i].entry == (uint32_t)entry) {
            if (trust->reports[i].day == (uint16_t)trust->day)
                trust->disputes_today -= trust->reports[i].disputes;
            memmove(trust->reports + i, trust->reports + i + 1,
                    (--trust->count - i) * sizeof *trust->reports);
        }
}

struct faded {
    double reports, against;
};

/* By repeated squaring, since pow() may differ from one machine to the next. */
static double fading(int64_t days)
{
    double weight = 1, factor = KEPT_PER_DAY;
    for (; days > 0; days /= 2) {
        weight *= days % 2 == 1 ? factor : 1;
        factor *= factor;
    }
    return weight;
}

static struct faded fade(const struct reporter_trust *trust, int64_t time)
{
    struct faded sum = { 0, 0 };
    for (size_t i = 0; i < trust->count && i < COUNTED_REPORTS; i++) {
        double weight = fading(llabs(time / WHEN_DAY - trust->reports[i].day));
        sum.reports += weight;
        sum.against += weight * trust->reports[i].against;
    }
    return sum;
}

double trust_level(const struct reporter_trust *trust, int64_t time)
{
    struct faded now = fade(trust, time);
    double share = now.against / (now.reports + GOODWILL);
    return fmax(0, fmin(1, (SHARE_DISTRUSTED - share) / (SHARE_DISTRUSTED - SHARE_TRUSTED)));
}

double trust_daily_weight(const struct reporter_trust *trust)
{
    double over = (double)trust->disputes_today / DAILY_DISPUTES - 1;
    return trust->reports[0].disputes ? fmax(0, fmin(1, 1 - over)) : 1;
}

bool trust_is_contrarian(const struct reporter_trust *trust, int64_t time)
{
    return fade(trust, time).against >= CONTRARIAN_REPORTS && trust_level(trust, time) == 0;
}
