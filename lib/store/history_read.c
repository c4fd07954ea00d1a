/* Reading history. SQL walks a key or the table in order of place; what it cannot see, because keys
 * are hashes and recipients are packed, is checked here. With PostgreSQL two walks are merged,
 * since this node's latest scans may not have reached it. */
#include "store/history.h"

#include <string.h>

#include "store/handle.h"
#include "store/pattern.h"
#include "store/sql/history_row.h"
#include "store/sql/traffic.h"

#define FIXED_PARAMETERS 6 /* of fetch(); a pattern for each word follows them */
_Static_assert(FIXED_PARAMETERS + HISTORY_MAX_WORDS <= DB_MAX_ARGS, "each word is a parameter");

struct search {
    const struct history_query *query;
    size_t found;
    bool stopped;
    history_fn *each;
    void *context;
};

struct walk {
    struct db *db; /* NULL once there is no more to fetch */
    struct buf sql, sender, words[HISTORY_MAX_WORDS];
    size_t word_count;
    int64_t key, after, before;
    struct db_rows rows;
    size_t next, slice;
};

/* False without memory. */
static bool add_words(struct walk *walk, struct span text)
{
    for (text = span_trim(text); text.len > 0; text = span_trim(text)) {
        struct buf *pattern = &walk->words[walk->word_count++];
        struct span word = walk->word_count < HISTORY_MAX_WORDS ? span_cut(&text, ' ')
                                                                : span_take(&text, text.len);
        /* Mail programs copy a sender as Name <address>. */
        pattern_add(pattern, walk->db, span_unbracket(word));
        buf_printf(&walk->sql,
                   " AND (sender || ' ' || sender_name || ' ' || mail_from || ' ' || subject)"
                   " %s ?%zu",
                   pattern_operator(walk->db), FIXED_PARAMETERS + walk->word_count);
        if (pattern->failed)
            return false;
    }
    return true;
}

/* The parameters are those of fetch(). */
static bool prepare_walk(struct walk *walk, const struct history_query *query, struct error *err)
{
    if (walk->db == NULL)
        return true;
    struct buf *sql = &walk->sql;
    bool keyed = scan_query_key(query, &walk->key);
    const char *place = keyed ? "k.place" : "h.place";
    buf_printf(sql, "SELECT " SCAN_COLUMNS "%s FROM %s %s > ?1 AND %s < ?2",
               query->without_samples ? SCAN_NO_SAMPLE : SCAN_SAMPLE,
               keyed
                   ? "history_keys k CROSS JOIN history h WHERE h.place = k.place AND key = ?4 AND"
                   : "history h WHERE",
               place, place);
    if (query->verdicts != 0 && query->user == NULL)
        buf_printf(sql, " AND ?5 & ((1 << CAST(verdict AS integer)) | (flags >> %d)) <> 0",
                   SCAN_VERDICTS_SHIFT);
    if (query->sender != NULL)
        buf_printf(sql, " AND sender %s ?6", pattern_operator(walk->db));
    bool ok = add_words(walk, span_of(query->text));
    buf_printf(sql, " ORDER BY %s %s LIMIT ?3", place, query->oldest_first ? "ASC" : "DESC");
    pattern_add(&walk->sender, walk->db, span_of(query->sender));
    return (ok && !sql->failed && !walk->sender.failed) || error_no_memory(err);
}

static void end_walk(struct walk *walk)
{
    buf_free(&walk->sql);
    buf_free(&walk->sender);
    for (size_t i = 0; i < walk->word_count; i++)
        buf_free(&walk->words[i]);
    db_rows_free(&walk->rows);
}

static struct walk start_walk(struct db *db, const struct history_query *query)
{
    struct walk walk = {
        .db = db,
        .after = scan_place(query->since, 0) - 1,
        .before = query->until != 0 ? scan_place(query->until, 0) : INT64_MAX,
        .slice = query->limit > 0 && query->limit < DB_SLICE ? query->limit : DB_SLICE,
    };
    if (query->past_time != 0 || query->past_serial != 0) {
        int64_t past = scan_place(query->past_time, query->past_serial);
        if (query->oldest_first && past > walk.after)
            walk.after = past;
        if (!query->oldest_first && past < walk.before)
            walk.before = past;
    }
    return walk;
}

/* Gets more rows if the walk has used up those that it has. */
static bool fetch(const struct search *search, struct walk *walk, struct error *err)
{
    if (walk->db == NULL || walk->next < walk->rows.count)
        return true;
    walk->next = 0;
    struct db_value values[DB_MAX_ARGS] = {
        db_int(walk->after),
        db_int(walk->before),
        db_int((int64_t)walk->slice),
        db_int(walk->key),
        db_int(search->query->verdicts),
        db_text(buf_text(&walk->sender)),
    };
    for (size_t i = 0; i < walk->word_count; i++)
        values[FIXED_PARAMETERS + i] = db_text(buf_text(&walk->words[i]));
    if (!db_select(walk->db, buf_text(&walk->sql),
                   (struct db_args){ values, FIXED_PARAMETERS + walk->word_count }, &walk->rows,
                   err))
        return false;
    if (walk->rows.count < walk->slice)
        walk->db = NULL;
    else
        *(search->query->oldest_first ? &walk->after : &walk->before) =
            db_row(&walk->rows, walk->rows.count - 1)->number;
    walk->slice = DB_SLICE;
    return true;
}

static const struct db_value *peek(const struct walk *walk)
{
    return walk->next < walk->rows.count ? db_row(&walk->rows, walk->next) : NULL;
}

/* The next row of two walks, once if both have it; NULL at the end. */
static const struct db_value *take(struct walk *local, struct walk *shared, bool oldest_first)
{
    const struct db_value *a = peek(local), *b = peek(shared);
    if (a != NULL && b != NULL && a->number == b->number)
        shared->next++;
    else if (a == NULL || (b != NULL && (b->number < a->number) == oldest_first)) {
        shared->next++;
        return b;
    }
    local->next++;
    return a;
}

static bool same_text(const char *wanted, const char *text)
{
    return wanted == NULL || strcmp(wanted, text) == 0;
}

static bool same_digest(const struct digest *wanted, const struct digest *digest)
{
    return wanted == NULL || digest_equal(wanted, digest);
}

static bool is_alike(uint32_t wanted, const struct likeness *likeness)
{
    for (size_t i = 0; i < LIKENESS_KEYS; i++)
        if (likeness->keys[i] == wanted)
            return true;
    return wanted == 0;
}

bool history_matches(const struct history_query *query, const struct scan_record *record)
{
    if ((query->without_follow_ups && record->follow_up) || !same_digest(query->id, &record->id) ||
        !same_digest(query->fingerprint, &record->fingerprint) ||
        !same_text(query->from, record->sender) || !same_text(query->queue_id, record->queue_id) ||
        !same_text(query->message_id, record->message_id) ||
        !is_alike(query->alike, &record->likeness))
        return false;
    if (query->user == NULL)
        return true;
    if (query->sent)
        return strcmp(record->login, query->user) == 0;
    const struct scan_recipient *recipient = scan_recipient(record, query->user);
    return recipient != NULL &&
           (query->verdicts == 0 || (query->verdicts >> recipient->judgement.verdict & 1));
}

/* Either database may be NULL. */
static bool run_search(struct search *search, struct db *local_db, struct db *shared_db,
                       struct error *err)
{
    const struct history_query *query = search->query;
    struct walk local = start_walk(local_db, query), shared = start_walk(shared_db, query);
    struct history_row scan = { 0 };
    bool ok = prepare_walk(&local, query, err) && prepare_walk(&shared, query, err);
    while (ok && !search->stopped) {
        ok = fetch(search, &local, err) && fetch(search, &shared, err);
        const struct db_value *row = ok ? take(&local, &shared, query->oldest_first) : NULL;
        if (row == NULL)
            break;
        ok = history_row_read(row, &scan, err);
        if (ok && history_matches(query, &scan.record)) {
            search->found++;
            search->stopped =
                !search->each(search->context, &scan.record) || search->found == query->limit;
        }
    }
    array_free(&scan.recipients);
    end_walk(&local);
    end_walk(&shared);
    return ok;
}

static bool search_all_nodes(struct store *store, struct search *search, struct error *err)
{
    const struct history_query *query = search->query;
    struct db *shared;
    /* An id names one scan, so a local hit needs no network. */
    if (query->id != NULL) {
        if (!run_search(search, store->local, NULL, err))
            return false;
        return search->found > 0 || ((shared = cluster_db(store->cluster, err)) != NULL &&
                                     run_search(search, NULL, shared, err));
    }
    shared = cluster_db(store->cluster, err);
    if (shared != NULL && run_search(search, store->local, shared, err))
        return true;
    /* In an outage one message can still be found here, but a list would mislead. */
    struct error ignored;
    return search->found == 0 &&
           (query->fingerprint != NULL || query->queue_id != NULL || query->message_id != NULL) &&
           run_search(search, store->local, NULL, &ignored) && search->found > 0;
}

bool history_read(struct store *store, const struct history_query *query, history_fn *each,
                  void *context, struct error *err)
{
    struct search search = { .query = query, .each = each, .context = context };
    return store->cluster == NULL || query->local ? run_search(&search, store->local, NULL, err)
                                                  : search_all_nodes(store, &search, err);
}

bool history_traffic(struct store *store, traffic_fn *each, void *context, struct error *err)
{
    struct error ignored;
    struct db *shared = store->cluster != NULL ? cluster_db(store->cluster, &ignored) : NULL;
    return (shared != NULL && traffic_read(shared, each, context, &ignored)) ||
           traffic_read(store->local, each, context, err);
}
