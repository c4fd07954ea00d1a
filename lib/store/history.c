/* Writing history. */
#include "store/history.h"

#include "store/handle.h"
#include "store/sql/facts.h"
#include "store/sql/history_table.h"
#include "store/sql/traffic.h"

static bool add_records(struct store *store, const struct scan_record *const *records, size_t count,
                        struct error *err)
{
    struct history_batch batch = { .db = store->local };
    int64_t node_number, place = 0;
    bool ok = fact_get(batch.db, FACT_NODE_NUMBER, &node_number, err);
    for (size_t i = 0; ok && i < count; i++, place += SCAN_NODE_NUMBERS) {
        if (i == 0 || records[i]->time != records[i - 1]->time)
            ok = history_table_free_place(batch.db, records[i]->time, &place, err);
        ok = ok && history_batch_add(&batch, records[i], place + node_number, err) &&
             (store->cluster == NULL || db_run(batch.db, "INSERT OR IGNORE INTO outbox VALUES (?1)",
                                               DB_ARGS(db_int(place + node_number)), err));
    }
    return history_batch_end(&batch, ok, err);
}

bool history_write(struct store *store, const struct scan_record *const *records, size_t count,
                   int64_t max_bytes, struct trimmed *trimmed, struct error *err)
{
    *trimmed = (struct trimmed){ 0 };
    bool ok = db_begin(store->local, DB_WRITE, err) && add_records(store, records, count, err) &&
              history_table_trim(store->local, 0, max_bytes, trimmed, err) &&
              traffic_add(store->local, store->identity, records, count, err);
    if (!db_end(store->local, ok, err))
        return false;
    if (store->cluster != NULL)
        outbox_send(store->cluster);
    return true;
}

bool history_trim(struct store *store, int64_t before, int64_t max_bytes, struct trimmed *trimmed,
                  struct error *err)
{
    struct db *db = store->local;
    *trimmed = (struct trimmed){ 0 };
    bool ok = db_begin(db, DB_WRITE, err) &&
              history_table_trim(db, before, max_bytes, trimmed, err) &&
              db_run(db,
                     "DELETE FROM outbox"
                     " WHERE place < coalesce((SELECT min(place) FROM history), ?1)",
                     DB_ARGS(db_int(INT64_MAX)), err);
    if (!db_end(db, ok, err))
        return false;
    if (store->cluster != NULL)
        outbox_trim_history(store->cluster, before, max_bytes, trimmed);
    return true;
}

bool history_trim_future(struct store *store, int64_t now, int64_t keep, bool *more,
                         struct error *err)
{
    struct db *db = store->local;
    *more = false;
    bool ok = db_begin(db, DB_WRITE, err) && history_table_trim_future(db, now, keep, more, err);
    if (!db_end(db, ok, err))
        return false;
    if (store->cluster != NULL)
        outbox_trim_future(store->cluster, now, keep, more);
    return true;
}
