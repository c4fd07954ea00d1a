#include "filter/knowledge/record.h"

#include <math.h>

#include "base/when.h"

/* A record covers about the last fifty reports, and halves in a week. */
#define KEPT_PER_REPORT 0.98
#define KEPT_PER_DAY 0.9
#define DAYS_TO_FADE 100

/* Everyone starts with this many good reports. */
#define GOODWILL 4

/* Trust falls from 1 to 0 between these shares of reports against the rest. */
#define SHARE_TRUSTED 0.2
#define SHARE_DISTRUSTED 0.5

#define CONTRARIAN_REPORTS 12

static struct record faded(const struct record *record, int64_t time)
{
    struct record now = *record;
    int64_t days = time / WHEN_DAY - record->day;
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

void record_add(struct record *record, int64_t time, bool against)
{
    *record = faded(record, time);
    record->reports = record->reports * KEPT_PER_REPORT + 1;
    record->against = record->against * KEPT_PER_REPORT + against;
    record->today++;
}

int64_t record_today(const struct record *record, int64_t time)
{
    return faded(record, time).today;
}

double record_trust(const struct record *record, int64_t time)
{
    struct record now = faded(record, time);
    double share = now.against / (now.reports + GOODWILL);
    return fmax(0, fmin(1, (SHARE_DISTRUSTED - share) / (SHARE_DISTRUSTED - SHARE_TRUSTED)));
}

bool record_is_contrarian(const struct record *record, int64_t time)
{
    return faded(record, time).against >= CONTRARIAN_REPORTS && record_trust(record, time) == 0;
}
