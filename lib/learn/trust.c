#include "learn/trust.h"

#include <math.h>

#include "base/when.h"

/* The counts cover about the last fifty reports, and halve in a week. */
#define KEPT_PER_REPORT 0.98
#define KEPT_PER_DAY 0.9
#define DAYS_TO_FADE 100

/* Everyone starts with this many good reports. */
#define GOODWILL 4

/* Trust falls from 1 to 0 between these shares of reports against the rest. */
#define SHARE_TRUSTED 0.2
#define SHARE_DISTRUSTED 0.5

#define CONTRARIAN_REPORTS 12

static struct reporter_trust faded(const struct reporter_trust *trust, int64_t time)
{
    struct reporter_trust now = *trust;
    int64_t days = time / WHEN_DAY - trust->day;
    if (days <= 0)
        return now;
    for (int64_t i = 0; i < days && i < DAYS_TO_FADE; i++) {
        now.reports *= KEPT_PER_DAY;
        now.against *= KEPT_PER_DAY;
    }
    now.day += days;
    now.today = 0;
    return now;
}

void trust_count_report(struct reporter_trust *trust, int64_t time, bool against)
{
    *trust = faded(trust, time);
    trust->reports = trust->reports * KEPT_PER_REPORT + 1;
    trust->against = trust->against * KEPT_PER_REPORT + against;
    trust->today++;
}

int64_t trust_reports_today(const struct reporter_trust *trust, int64_t time)
{
    return faded(trust, time).today;
}

double trust_level(const struct reporter_trust *trust, int64_t time)
{
    struct reporter_trust now = faded(trust, time);
    double share = now.against / (now.reports + GOODWILL);
    return fmax(0, fmin(1, (SHARE_DISTRUSTED - share) / (SHARE_DISTRUSTED - SHARE_TRUSTED)));
}

bool trust_is_contrarian(const struct reporter_trust *trust, int64_t time)
{
    return faded(trust, time).against >= CONTRARIAN_REPORTS && trust_level(trust, time) == 0;
}
