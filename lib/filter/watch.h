/* Counts the spam that each login sends to strangers, and raises an alarm at a burst. It lives in
 * memory and owns its lock. An alarm counts at once, and waits here until it is in the ledger. */
#ifndef FILTER_WATCH_H
#define FILTER_WATCH_H
#include "accounts/addresses.h"
#include "base/array.h"
#include "base/when.h"

/* A burst is BURST_SPAM spams among a login's last BURST_MESSAGES messages to strangers, within
 * BURST_SECONDS. A mere count would be reached by the false positives of a busy sender. */
#define BURST_SPAM 6
#define BURST_MESSAGES 20
#define BURST_SECONDS WHEN_DAY
#define WATCH_MAX_LOGINS 100000 /* past it, all counts start again */

struct alarm {
    char login[USER_SIZE];
    int64_t raised;
};

typedef ARRAY_OF(struct alarm) alarm_list;

struct watch;

/* NULL without memory. */
struct watch *watch_new(void);
void watch_free(struct watch *watch);

/* Counts a message to strangers. True if it raises an alarm; the login's count then starts again.
 */
bool watch_count(struct watch *watch, const char *login, bool spam, int64_t now);

bool watch_has_unsaved(struct watch *watch, const char *login);

/* Appends the unsaved alarms. */
void watch_list_unsaved(struct watch *watch, alarm_list *alarms);

/* Passes the unsaved alarms, if there are any, to `save`, and forgets them if it succeeds. Counting
 * does not wait for it. Two savers take turns, so no alarm is written twice. */
typedef bool watch_save_fn(void *context, alarm_list *alarms, struct error *err);
bool watch_save(struct watch *watch, watch_save_fn *save, void *context, struct error *err);
#endif
