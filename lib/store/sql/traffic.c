/* A day's slots below TRAFFIC_BUCKETS count by probability, and those from there on by verdict. */
#include "store/sql/traffic.h"

#include "base/when.h"

#define SLOTS (TRAFFIC_BUCKETS + VERDICT_COUNT)
#define UPSERT                                                                                     \
    "INSERT INTO traffic VALUES (?1, ?2, ?3, ?4) ON CONFLICT (day, identity, slot)"                \
    " DO UPDATE SET scans = "

static int bucket_of(double probability)
{
    if (probability >= 1)
        return TRAFFIC_BUCKETS - 1;
    return probability > 0 ? (int)(probability * TRAFFIC_BUCKETS) : 0;
}

bool traffic_add(struct db *db, int64_t identity, const struct scan_record *const *records,
                 size_t count, struct error *err)
{
    for (size_t i = 0; i < count;) {
        int64_t day = records[i]->time / WHEN_DAY, scans[SLOTS] = { 0 };
        for (; i < count && records[i]->time / WHEN_DAY == day; i++) {
            if (records[i]->follow_up)
                continue;
            scans[bucket_of(records[i]->judgement.probability)]++;
            scans[TRAFFIC_BUCKETS + records[i]->judgement.verdict]++;
        }
        for (int slot = 0; slot < SLOTS; slot++) {
            if (scans[slot] > 0 &&
                !db_run(db, UPSERT "traffic.scans + ?4",
                        DB_ARGS(db_int(day), db_int(identity), db_int(slot), db_int(scans[slot])),
                        err))
                return false;
        }
    }
    return true;
}

bool traffic_copy(struct db *from, struct db *to, int64_t first_day, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(from, "SELECT day, identity, slot, scans FROM traffic WHERE day >= ?1",
                        DB_ARGS(db_int(first_day)), &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++)
        ok = db_run(to, UPSERT "?4 WHERE traffic.scans < ?4",
                    (struct db_args){ db_row(&rows, i), rows.columns }, err);
    db_rows_free(&rows);
    return ok;
}

bool traffic_read(struct db *db, traffic_fn *each, void *context, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db,
                        "SELECT day, slot, CAST(sum(scans) AS bigint) FROM traffic"
                        " GROUP BY day, slot ORDER BY day",
                        DB_NO_ARGS, &rows, err);
    for (size_t i = 0; ok && i < rows.count;) {
        struct traffic_day day = { .day = db_row(&rows, i)->number };
        for (; i < rows.count && db_row(&rows, i)->number == day.day; i++) {
            const struct db_value *row = db_row(&rows, i);
            uint64_t slot = (uint64_t)row[1].number;
            if (slot < TRAFFIC_BUCKETS)
                day.buckets[slot] = row[2].number;
            else if (slot < SLOTS)
                day.verdicts[slot - TRAFFIC_BUCKETS] = row[2].number;
        }
        each(context, &day);
    }
    db_rows_free(&rows);
    return ok;
}
