/* The watch on outgoing mail, which notices a hijacked account. A `login` is a name as the MTA gave
 * it. Only filter_clear_alarm() and alarms_save() wait for a write. */
#ifndef FILTER_OUTGOING_H
#define FILTER_OUTGOING_H
#include "filter/filter.h"
#include "filter/watch.h"

/* Does what filter_note_sent() does. Unless policy.outgoing is off, it also scores and logs the
 * message, and counts it towards an alarm. None of its text is kept. */
bool filter_watch_sent(struct filter *filter, const struct sent_request *request,
                       const char *queue_id, struct error *err);

/* OUTGOING_HOLD or OUTGOING_DEFER if that is to become of this login's mail now; else OUTGOING_OFF.
 */
enum outgoing_policy filter_restraint(struct filter *filter, const char *login);

/* Fills an empty list with the alarms that stand, by login. Free it even after a failure. */
bool filter_alarms(struct filter *filter, alarm_list *alarms, struct error *err);

/* ERROR_MISSING if the login has none. `user` gets its resolved name. */
bool filter_clear_alarm(struct filter *filter, const char *login, char user[USER_SIZE],
                        struct error *err);

/* For lib/filter. Appends the alarms that were raised since the last time. */
bool alarms_save(struct filter *filter, struct error *err);

/* For lib/filter. The user that a login is; "" if it can be none. */
void login_user(const struct addresses *addresses, const char *login, char user[USER_SIZE]);
#endif
