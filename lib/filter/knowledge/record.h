/* A user's record as a reporter, which sets how far the site's model listens to them.
 *
 * People report mistakes, so honest reports contradict the model too. But its mistakes are mostly
 * near the border. What counts against a user is contradicting a sure verdict, or other people's
 * labels on the same message. */
#ifndef FILTER_KNOWLEDGE_RECORD_H
#define FILTER_KNOWLEDGE_RECORD_H
#include <stdbool.h>
#include <stdint.h>

struct record {
    double reports, against; /* fading counts */
    int64_t day;             /* of the last report */
    int64_t today;           /* reports on that day */
};

/* Counts one report. */
void record_add(struct record *record, int64_t time, bool against);

/* The reports so far on the day of that time. */
int64_t record_today(const struct record *record, int64_t time);

/* From 0 to 1, as of that time. */
double record_trust(const struct record *record, int64_t time);

/* Whether the postmaster should hear of this user. */
bool record_is_contrarian(const struct record *record, int64_t time);
#endif
