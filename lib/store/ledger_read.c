/* Reading the ledger, always from the local file. Each query names its index, so that its cost does
 * not depend on the planner's guesses. */
#include "store/ledger.h"

#include "store/handle.h"
#include "store/sql/entries.h"

_Static_assert(ENTRY_FEEDBACK == 0 && ENTRY_BATCH == 2, "the SQL knows these kinds by number");
#define FEEDBACK_BIT (1U << ENTRY_FEEDBACK)
#define ALL_KINDS ((1U << ENTRY_KIND_COUNT) - 1)
#define ALL_SOURCES ((1U << SOURCE_COUNT) - 1)

/* The parameters are those of read_slice(). */
static void add_select(struct buf *sql, const struct ledger_query *query, const char *access)
{
    buf_add_text(sql, sql->len > 0 ? " UNION ALL SELECT " ENTRY_COLUMNS : "SELECT " ENTRY_COLUMNS);
    buf_add_text(sql, query->without_samples ? "data FROM ledger " : ENTRY_SAMPLE " FROM ledger ");
    buf_add_text(sql, access);
    buf_add_text(sql, " seq > ?1 AND seq < ?2 AND time >= ?4 AND time < ?5 AND (?6 >> kind) & 1"
                      " AND (kind NOT IN (0, 2) OR (?7 >> source) & 1)");
    if (query->user != NULL)
        buf_add_text(sql, " AND mailbox = ?8");
}

/* One ordered walk for each chosen value, which SQLite merges. */
static void add_selects(struct buf *sql, const struct ledger_query *query, unsigned bits,
                        const char *access)
{
    for (int value = 0; bits >> value != 0; value++) {
        if ((bits >> value & 1) == 0)
            continue;
        char whole[128];
        snprintf(whole, sizeof whole, "%s = %d AND", access, value);
        add_select(sql, query, whole);
    }
}

static void build_sql(struct buf *sql, const struct ledger_query *query)
{
    bool feedback = (query->kinds & FEEDBACK_BIT) != 0;
    /* The site has most entries of many ledgers, so its name narrows little. */
    bool by_user = query->user != NULL &&
                   (query->user[0] != '\0' || (feedback && query->sources == ALL_SOURCES));
    if (query->batch != 0) {
        add_select(sql, query, "INDEXED BY ledger_by_batch WHERE batch <> 0 AND batch = ?9 AND");
        add_select(sql, query, "NOT INDEXED WHERE seq = ?9 AND batch <> ?9 AND");
    } else if (by_user) {
        add_select(sql, query, "INDEXED BY ledger_by_mailbox WHERE");
    } else if (feedback && query->sources == ALL_SOURCES) {
        add_select(sql, query, "NOT INDEXED WHERE");
    } else {
        add_selects(sql, query, feedback ? query->sources : 0,
                    "INDEXED BY ledger_by_source WHERE kind = 0 AND source");
        add_selects(sql, query, query->kinds & ~FEEDBACK_BIT,
                    "INDEXED BY ledger_by_kind WHERE kind <> 0 AND kind");
    }
    buf_add_text(sql, query->newest_first ? " ORDER BY 1 DESC LIMIT ?3" : " ORDER BY 1 LIMIT ?3");
}

static struct ledger_query with_defaults(struct ledger_query query)
{
    if (query.kinds == 0)
        query.kinds = query.sources != 0 ? FEEDBACK_BIT : ALL_KINDS;
    query.sources = query.sources != 0 ? query.sources & ALL_SOURCES : ALL_SOURCES;
    query.kinds &= ALL_KINDS;
    query.before = query.before != 0 ? query.before : INT64_MAX;
    query.since = query.since != 0 ? query.since : INT64_MIN;
    query.until = query.until != 0 ? query.until : INT64_MAX;
    query.limit = query.limit != 0 ? query.limit : SIZE_MAX;
    return query;
}

static int64_t slice_size(const struct ledger_query *query)
{
    return query->limit < DB_SLICE ? (int64_t)query->limit : DB_SLICE;
}

#define COUNT_IN_PERIOD(order)                                                                     \
    "SELECT count(*) FROM (SELECT time FROM ledger WHERE seq > ?1 AND seq < ?2"                    \
    " ORDER BY seq " order " LIMIT ?3) WHERE time >= ?4 AND time < ?5"

/* Clocks step back, so times are only roughly in order, and finding the numbers of a period takes a
 * walk over all of it. A short page that starts inside the period is spared that. */
static bool narrow_to_period(struct db *db, struct ledger_query *query, struct db_rows *rows,
                             struct error *err)
{
    int64_t inside = 0;
    if (query->limit != SIZE_MAX &&
        !db_number(db, query->newest_first ? COUNT_IN_PERIOD("DESC") : COUNT_IN_PERIOD("ASC"),
                   DB_ARGS(db_int(query->after), db_int(query->before), db_int(slice_size(query)),
                           db_int(query->since), db_int(query->until)),
                   &inside, err))
        return false;
    if (inside == slice_size(query))
        return true;
    if (!db_select(db,
                   "SELECT min(seq) - 1, max(seq) + 1 FROM ledger INDEXED BY ledger_by_time"
                   " WHERE time >= ?1 AND time < ?2",
                   DB_ARGS(db_int(query->since), db_int(query->until)), rows, err))
        return false;
    const struct db_value *bounds = db_row(rows, 0);
    if (bounds[0].number > query->after)
        query->after = bounds[0].number;
    if (bounds[1].number < query->before)
        query->before = bounds[1].number;
    return true;
}

static bool read_slice(struct db *db, const char *sql, const struct ledger_query *query,
                       struct db_rows *rows, struct error *err)
{
    return db_select(db, sql,
                     DB_ARGS(db_int(query->after), db_int(query->before), db_int(slice_size(query)),
                             db_int(query->since), db_int(query->until), db_int(query->kinds),
                             db_int(query->sources), db_text(query->user), db_int(query->batch)),
                     rows, err);
}

bool ledger_read(struct store *store, const struct ledger_query *query, ledger_fn *each,
                 void *context, struct error *err)
{
    struct ledger_query rest = with_defaults(*query);
    struct buf sql = { 0 };
    struct db_rows rows = { 0 };
    build_sql(&sql, &rest);
    const char *text = buf_text(&sql);
    bool ok = !sql.failed || error_no_memory(err);
    bool narrow = query->batch != 0 || (query->user != NULL && query->user[0] != '\0');
    if (ok && !narrow && (query->since != 0 || query->until != 0))
        ok = narrow_to_period(store->local, &rest, &rows, err);

    for (bool more = true; ok && more && rest.limit > 0; more &= rows.count == DB_SLICE) {
        ok = read_slice(store->local, text, &rest, &rows, err);
        for (size_t i = 0; ok && more && i < rows.count; i++, rest.limit--) {
            struct entry entry;
            ok = entry_from_row(db_row(&rows, i), &entry, err);
            more = ok && each(context, &entry);
            *(rest.newest_first ? &rest.before : &rest.after) = db_row(&rows, i)->number;
        }
    }
    db_rows_free(&rows);
    buf_free(&sql);
    return ok;
}
