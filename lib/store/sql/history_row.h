/* Converts between a scan and its row of the history table, and makes the keys that find it.
 *
 * A row's `place` is its time, a count within that second, and its node's number, in one integer.
 * So the table is in order of time without an index, grows at its end, and nodes do not collide.
 * Clones of a node may, until they have reached the database; the outbox then moves a scan. */
#ifndef STORE_SQL_HISTORY_ROW_H
#define STORE_SQL_HISTORY_ROW_H
#include "store/sql/db.h"

#define SCAN_SERIAL_BITS 30
#define SCAN_NODE_NUMBERS 1024

#define SCAN_COLUMNS                                                                               \
    "h.place, id, fingerprint, channel, flags, queue_id, message_id, sender, subject, judgements," \
    " bytes, sender_name, mail_from, login, likeness, share, "
#define SCAN_SAMPLE "(SELECT sample FROM history_samples s WHERE s.place = h.place)"
#define SCAN_NO_SAMPLE "NULL"

/* Times outside 1970 to 2242 give the first or the last second. */
int64_t scan_place(int64_t time, int64_t serial);

/* Start from { 0 }, and free `recipients`. The record points into the row that it was read from. */
struct history_row {
    int64_t place, bytes;
    int64_t share; /* 0 in format 1 */
    struct scan_record record;
    ARRAY_OF(struct scan_recipient) recipients;
};

/* Reads SCAN_COLUMNS and the sample. */
bool history_row_read(const struct db_value *row, struct history_row *scan, struct error *err);

/* Appends the `judgements` column. */
void scan_pack_judgements(const struct scan_record *record, struct buf *out);

/* The `likeness` column, which points into `room`. It is empty where there are no keys. */
struct span scan_pack_likeness(const struct scan_record *record, struct likeness *room);

enum scan_flag {
    SCAN_DELIVERED = 1 << 0,
    SCAN_TRUNCATED = 1 << 1,
    SCAN_NO_FROM = 1 << 2,
    SCAN_FOLLOW_UP = 1 << 3,
    SCAN_SHADOW = 1 << 16,
    SCAN_TRAPPED = 1 << 17,
    SCAN_FLAGGED = 1 << 18,
    SCAN_UPSTREAM = 1 << 19,
};

/* From this bit of the flags on, 1 << verdict is set for each recipient's, so that SQL can see it.
 */
#define SCAN_VERDICTS_SHIFT 8

/* Every look-up goes through one index of 32-bit hashes, which keeps the pages that a batch of
 * scans dirties few. Unrelated records may share a key. */
struct scan_key {
    int64_t key, place;
};

typedef ARRAY_OF(struct scan_key) scan_keys;

int64_t scan_user_hash(const char *user);
int64_t scan_user_key(int64_t user_hash);

/* Scans with the same recipients, in any order, count towards one share of the history. So do those
 * without any that one login sent. Never 0. */
int64_t scan_share(const struct scan_record *record);

/* Appends a key for each way to find the record. */
void scan_add_keys(const struct scan_record *record, int64_t place, scan_keys *keys);

/* The narrowest key for the query, if it has any. */
bool scan_query_key(const struct history_query *query, int64_t *key);
#endif
