/* How the filter is doing, for the site or for one user. */
#ifndef REPORT_STATS_H
#define REPORT_STATS_H
#include "report/period.h"
#include "report/report.h"

#define STATS_DEFAULT_DAYS 30
#define STATS_MAX_USERS 100 /* in "feedback_by_user" */

/* The counters alone, for tokens that may read no mail. It waits for no disk.
 * {"scanned", "learned": {"spam", "ham"}, "trained", "last_feedback": TIME or null,
 *  "seconds_since_feedback": number or null} */
json_t *report_counters(struct filter *filter, struct error *err);

/* For one user, or with NULL or "" for the site, over the last `days` days in UTC (0 for the
 * default). It has the members of report_counters(), which for a user count their labels and
 * as much of their mail of those days as history still holds, and:
 *
 * "days": [{"day": "2026-12-24", "ham", "unsure", "spam", "reports", "false_positives",
 *           "misses"}]          every day of the period, oldest first
 * "period": {"days", "ham", "unsure", "spam", "reports", "false_positives", "misses",
 *            "complete": false if a limit of period.h cut the counts short}
 * "distribution": [20 counts]   the period's scans by probability, in steps of 0.05
 * "thresholds": {"unsure", "spam", "tag", "hold", "reject"}   the last three null when off
 *
 * A false positive is a report of ham that had been called spam, and a miss a report of spam that
 * had not. Reports that were taken back do not count. The site's stats also have:
 *
 * "version", "users" (a count), "shadow", "rebuilding", "needs_retrain",
 * "learned_from_silence",
 * "feedback_by_user": [ACCOUNT]   those with the most labels first
 * "model": {"features", "bytes", "position", "spam", "ham"}
 * "database": {"bytes", "wal_bytes", "history_bytes", "free_disk_bytes"}
 * "nodes": [{"name", "position", "lag", "seen": TIME}]   empty without PostgreSQL
 * "warnings": [{"code", "text", "fix", and "user" for contrarian}]   the gravest first
 *
 * The codes are store_failing, store_unreadable, low_disk, history_dropped, node_behind,
 * contrarian, untrained, no_feedback and needs_retrain. The site's stats outlive a store that
 * cannot be read: they then carry store_unreadable, and zeros for what is missing. */
json_t *report_stats(struct filter *filter, const char *user, int64_t days, struct error *err);
#endif
