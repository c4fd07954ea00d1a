/* Changes to the history tables, in either engine, within the caller's transaction. Private to this
 * folder. */
#ifndef STORE_SCANS_H
#define STORE_SCANS_H
#include "store/scan.h"

/* Start from { .db = ... }. Keys are held back and written in order, to visit each page once. */
struct scan_batch {
    struct db *db;
    struct buf keys, judgements;
    int64_t bytes;
};

/* The place must be free. */
bool scan_batch_add(struct scan_batch *batch, const struct scan_record *record, int64_t place,
                    struct error *err);

/* Finishes the batch if `ok`, and frees it either way. True if it is complete. */
bool scan_batch_end(struct scan_batch *batch, bool ok, struct error *err);

/* As history_trim(). */
bool scans_trim(struct db *db, int64_t before, int64_t max_bytes, bool *more, struct error *err);

/* Gives a user's scans to another, or with "" to nobody: a scan left without recipients goes. */
bool scans_rename(struct db *db, int64_t user_hash, const char *to, struct error *err);

/* Adds rows of SCAN_COLUMNS and SCAN_SAMPLE, in order of place, but for those already there. */
bool scans_merge(struct db *db, const struct db_rows *rows, struct error *err);

/* Merges every scan of one database into another. */
bool scans_copy(struct db *from, struct db *to, struct error *err);
#endif
