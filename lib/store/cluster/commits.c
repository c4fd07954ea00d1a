#include "store/cluster/commits.h"

#include "store/cluster/postgres.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"

/* Rows of format 1 have no origin. */
#define SELECT_COMMITS "SELECT seq, stamp, coalesce(origin, stamp) FROM commits "
#define READ_ROWS 4096

struct commit commit_new(int64_t seq, int64_t origin)
{
    int64_t stamp = fact_random();
    return (struct commit){ seq, stamp, origin != 0 ? origin : stamp };
}

static struct commit commit_from_row(const struct db_value *row)
{
    return (struct commit){ row[0].number, row[1].number, row[2].number };
}

bool commits_add(struct db *db, struct commit commit, struct error *err)
{
    return db_run(db, "INSERT INTO commits VALUES (?1, ?2, ?3)",
                  DB_ARGS(db_int(commit.seq), db_int(commit.stamp), db_int(commit.origin)), err) &&
           (db->local || db_run(db, "NOTIFY " POSTGRES_CHANNEL, DB_NO_ARGS, err));
}

bool commits_last(struct db *db, int64_t seq, struct commit *commit, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, SELECT_COMMITS "WHERE seq <= ?1 ORDER BY seq DESC LIMIT 1",
                        DB_ARGS(db_int(seq)), &rows, err);
    *commit = rows.count > 0 ? commit_from_row(db_row(&rows, 0)) : (struct commit){ 0 };
    db_rows_free(&rows);
    return ok;
}

bool commits_read(struct db *db, int64_t after, commit_list *list, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = true;
    for (bool more = true; ok && more; more = rows.count == READ_ROWS) {
        ok = db_select(db, SELECT_COMMITS "WHERE seq > ?1 ORDER BY seq LIMIT ?2",
                       DB_ARGS(db_int(after), db_int(READ_ROWS)), &rows, err);
        for (size_t i = 0; ok && i < rows.count; i++) {
            after = db_row(&rows, i)->number;
            ok = array_add(list, commit_from_row(db_row(&rows, i))) || error_no_memory(err);
        }
    }
    db_rows_free(&rows);
    return ok;
}

static bool add_entry(void *db, const struct entry *entry, struct error *err)
{
    return entries_add(db, entry, err);
}

bool commits_copy(struct db *from, struct db *to, struct error *err)
{
    commit_list list = { 0 };
    struct commit last;
    bool ok = commits_last(to, INT64_MAX, &last, err) && commits_read(from, last.seq, &list, err) &&
              entries_each(from, last.seq, INT64_MAX, add_entry, to, err);
    for (size_t i = 0; ok && i < list.count; i++)
        ok = commits_add(to, list.items[i], err);
    array_free(&list);
    return ok;
}

/* Sets *common to the end of the last commit up to `seq`, if that is the same in both; else 0. */
static bool compare_at(struct db *one, struct db *other, int64_t seq, int64_t *common,
                       struct error *err)
{
    struct commit first, second;
    if (!commits_last(one, seq, &first, err) || !commits_last(other, seq, &second, err))
        return false;
    *common = first.seq == second.seq && first.stamp == second.stamp ? first.seq : 0;
    return true;
}

bool commits_last_common(struct db *one, struct db *other, int64_t *seq, struct error *err)
{
    /* Either may lack the oldest: a node of format 1 kept only its last one. */
    static const char first[] = "SELECT min(seq) FROM commits";
    int64_t low, others_low, high;
    if (!db_number(one, first, DB_NO_ARGS, &low, err) ||
        !db_number(other, first, DB_NO_ARGS, &others_low, err) || !entries_head(one, &high, err))
        return false;
    low = low > others_low ? low : others_low;
    if (!compare_at(one, other, low, seq, err))
        return false;
    while (*seq != 0 && low < high) {
        int64_t middle = high - (high - low) / 2, common;
        if (!compare_at(one, other, middle, &common, err))
            return false;
        if (common != 0) {
            low = middle;
            *seq = common;
        } else {
            high = middle - 1;
        }
    }
    return true;
}
