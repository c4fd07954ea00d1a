/* Daily totals of scans. Each folder counts its own, so that copying them twice does no harm. */
#ifndef STORE_SQL_TRAFFIC_H
#define STORE_SQL_TRAFFIC_H
#include "store/sql/db.h"

bool traffic_add(struct db *db, int64_t identity, const struct scan_record *const *records,
                 size_t count, struct error *err);

/* Copies the totals of a day and those after it, except where `to` has higher ones. */
bool traffic_copy(struct db *from, struct db *to, int64_t first_day, struct error *err);

bool traffic_read(struct db *db, traffic_fn *each, void *context, struct error *err);
#endif
