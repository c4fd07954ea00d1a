/* History: recent scans with each recipient's verdict, and daily totals that outlive them. */
#ifndef STORE_HISTORY_H
#define STORE_HISTORY_H
#include "store/sql/records.h"
#include "store/store.h"

/* A copy in one allocation, for free(), whose size is put in *bytes. NULL without memory. */
struct scan_record *scan_record_copy(const struct scan_record *record, size_t *bytes);

/* That user, if they were a recipient. With NULL, the only recipient. Otherwise NULL. */
const struct scan_recipient *scan_recipient(const struct scan_record *record, const char *user);

/* The message_key() of its message. */
struct digest scan_message_key(const struct scan_record *record);

/* Whether an MTA brought it, so that it has a true envelope. */
bool scan_is_from_mta(const struct scan_record *record);

/* Writes one batch, and adds it to the totals. Past the size it also trims the local history, as
 * below, so that a flood cannot outrun that. Not synced, and never waits for PostgreSQL to come
 * back: records reach it when it does. Writer only, outside a transaction. */
bool history_write(struct store *store, const struct scan_record *const *records, size_t count,
                   int64_t max_bytes, struct trimmed *trimmed, struct error *err);

/* Deletes a bounded number of records that are older than `before` or past the size. Past the size,
 * the recipients who take most lose their oldest; once nobody takes much, the oldest of all go.
 * Writer only, outside a transaction. */
bool history_trim(struct store *store, int64_t before, int64_t max_bytes, struct trimmed *trimmed,
                  struct error *err);

/* The same for records that a wrong clock has dated in the future. Their age counts from when this
 * first finds any. They do not go at once, since it may be the present clock that is wrong. */
bool history_trim_future(struct store *store, int64_t now, int64_t keep, bool *more,
                         struct error *err);

/* The record lasts for the call. Return false to stop early, which is no error. */
typedef bool history_fn(void *context, const struct scan_record *record);

/* Whether the record passes the query's tests of id, fingerprint, likeness, user and whole texts.
 */
bool history_matches(const struct history_query *query, const struct scan_record *record);

bool history_read(struct store *store, const struct history_query *query, history_fn *each,
                  void *context, struct error *err);

/* Every day that had a scan, oldest first. While PostgreSQL is down, this node's scans alone. */
bool history_traffic(struct store *store, traffic_fn *each, void *context, struct error *err);
#endif
