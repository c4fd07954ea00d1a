/* Changes to the history tables, in either engine, within the caller's transaction. */
#ifndef STORE_SQL_HISTORY_TABLE_H
#define STORE_SQL_HISTORY_TABLE_H
#include "store/sql/history_row.h"

struct share_change {
    int64_t share, bytes;
};

/* Start from { .db = ... }. Keys are held back and written in order, to visit each page once. */
struct history_batch {
    struct db *db;
    scan_keys keys;
    struct buf judgements;
    ARRAY_OF(struct share_change) changes;
};

/* The first place of a second that is past all of its scans, for node number 0. */
bool history_table_free_place(struct db *db, int64_t time, int64_t *place, struct error *err);

/* The place must be free. */
bool history_batch_add(struct history_batch *batch, const struct scan_record *record, int64_t place,
                       struct error *err);

/* Finishes the batch if `ok`, and frees it either way. True if it is complete. */
bool history_batch_end(struct history_batch *batch, bool ok, struct error *err);

/* As history_trim(). */
bool history_table_trim(struct db *db, int64_t before, int64_t max_bytes, struct trimmed *trimmed,
                        struct error *err);

/* As history_trim_future(), but it never clears *more. */
bool history_table_trim_future(struct db *db, int64_t now, int64_t keep, bool *more,
                               struct error *err);

/* The recipients whose scans take most. */
bool history_table_largest(struct db *db, struct largest *largest, struct error *err);

/* Sets `name` to that of the recipient with this hash, if there is one. */
bool history_table_find_name(struct db *db, int64_t user_hash, char name[USER_SIZE],
                             struct error *err);

/* Gives a user's scans to another, or with "" to nobody: a scan left without recipients goes. */
bool history_table_rename(struct db *db, int64_t user_hash, const char *to, struct error *err);

typedef ARRAY_OF(size_t) row_numbers;

/* Adds rows of SCAN_COLUMNS and SCAN_SAMPLE, in order of place, but for those already there. Those
 * whose place another scan has are left out too, and listed in *crowded unless that is NULL. */
bool history_table_merge(struct db *db, const struct db_rows *rows, row_numbers *crowded,
                         struct error *err);

/* Moves such a row to a free place of that node in the same second, which *place gets. */
bool history_table_move(struct db *db, const struct db_value *row, int64_t node_number,
                        int64_t *place, struct error *err);

/* Merges every scan of one database into another. */
bool history_table_copy(struct db *from, struct db *to, struct error *err);
#endif
