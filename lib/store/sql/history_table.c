#include "store/sql/history_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/when.h"
#include "store/sql/facts.h"

#define TRIM_ROWS 1024
/* A share loses scans before the others only while it has more than this part of the room, and this
 * many bytes. So a flood costs the others that much at most. */
#define SAFE_SHARE_ONE_IN 100
#define SAFE_SHARE_BYTES (1 << 20)
#define KEYS_AT_ONCE ((size_t)DB_MAX_ARGS / 2)
/* What a scan and each of its keys take on disk beyond their contents, free space included. */
#define ROW_OVERHEAD_BYTES 440
#define KEY_BYTES 24

static int compare_keys(const void *left, const void *right)
{
    const struct scan_key *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* Returns how many differ. */
static size_t sort_keys(struct scan_key *keys, size_t count)
{
    if (count == 0)
        return 0;
    qsort(keys, count, sizeof *keys, compare_keys);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        if (compare_keys(&keys[kept - 1], &keys[i]) != 0)
            keys[kept++] = keys[i];
    }
    return kept;
}

/* Starting a statement costs more than one small row does, so rows go several at a time. One
 * that could fail halfway would make SQLite journal its pages. */
static bool insert_keys(struct db *db, const struct scan_key *keys, size_t count, struct error *err)
{
    static const char one[] = "INSERT INTO history_keys VALUES (?1, ?2)";
    static const char many[] =
        "INSERT INTO history_keys VALUES (?1, ?2), (?3, ?4), (?5, ?6), (?7, ?8),"
        " (?9, ?10), (?11, ?12), (?13, ?14), (?15, ?16) ON CONFLICT DO NOTHING";
    while (count > 0) {
        struct db_value values[KEYS_AT_ONCE * 2];
        size_t rows = count >= KEYS_AT_ONCE ? KEYS_AT_ONCE : 1;
        for (size_t i = 0; i < rows; i++, keys++, count--) {
            values[i * 2] = db_int(keys->key);
            values[i * 2 + 1] = db_int(keys->place);
        }
        if (!db_run(db, rows > 1 ? many : one, (struct db_args){ values, rows * 2 }, err))
            return false;
    }
    return true;
}

static bool delete_keys(struct db *db, const struct scan_key *keys, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (!db_run(db, "DELETE FROM history_keys WHERE key = ?1 AND place = ?2",
                    DB_ARGS(db_int(keys[i].key), db_int(keys[i].place)), err))
            return false;
    }
    return true;
}

typedef bool keys_fn(struct db *db, const struct scan_key *keys, size_t count, struct error *err);

static int by_share(const void *left, const void *right)
{
    const struct share_change *a = left, *b = right;
    return (a->share > b->share) - (a->share < b->share);
}

static bool change_share(struct db *db, struct share_change change, struct error *err)
{
    struct db_args args = DB_ARGS(db_int(change.share), db_int(change.bytes));
    return change.share == 0 ||
           (db_run(db,
                   "INSERT INTO history_shares VALUES (?1, ?2) ON CONFLICT (share)"
                   " DO UPDATE SET bytes = history_shares.bytes + ?2",
                   args, err) &&
            (change.bytes > 0 ||
             db_run(db, "DELETE FROM history_shares WHERE share = ?1 AND bytes <= 0", args, err)));
}

static bool count_bytes(struct history_batch *batch, struct error *err)
{
    struct share_change *changes = batch->changes.items;
    int64_t total = 0;
    array_sort(&batch->changes, by_share);
    for (size_t i = 0; i < batch->changes.count; i++) {
        if (i + 1 < batch->changes.count && changes[i + 1].share == changes[i].share) {
            changes[i + 1].bytes += changes[i].bytes;
            continue;
        }
        total += changes[i].bytes;
        if (!change_share(batch->db, changes[i], err))
            return false;
    }
    return total == 0 || fact_add(batch->db, FACT_HISTORY_BYTES, total, err);
}

static bool finish_batch(struct history_batch *batch, keys_fn *write, bool ok, struct error *err)
{
    struct scan_key *keys = batch->keys.items;
    ok = ok && (!(batch->keys.failed || batch->changes.failed) || error_no_memory(err)) &&
         write(batch->db, keys, sort_keys(keys, batch->keys.count), err) && count_bytes(batch, err);
    array_free(&batch->changes);
    array_free(&batch->keys);
    buf_free(&batch->judgements);
    return ok;
}

bool history_batch_end(struct history_batch *batch, bool ok, struct error *err)
{
    return finish_batch(batch, insert_keys, ok, err);
}

bool history_table_free_place(struct db *db, int64_t time, int64_t *place, struct error *err)
{
    int64_t first = scan_place(time, 0), last;
    if (!db_number(db, "SELECT max(place) FROM history WHERE place BETWEEN ?1 AND ?2",
                   DB_ARGS(db_int(first), db_int(scan_place(time, -1))), &last, err))
        return false;
    last = last > first ? last : first;
    *place = last - last % SCAN_NODE_NUMBERS + SCAN_NODE_NUMBERS;
    return true;
}

bool history_batch_add(struct history_batch *batch, const struct scan_record *record, int64_t place,
                       struct error *err)
{
    size_t keys_before = batch->keys.count;
    scan_add_keys(record, place, &batch->keys);
    buf_clear(&batch->judgements);
    scan_pack_judgements(record, &batch->judgements);
    if (batch->judgements.failed)
        return error_no_memory(err);

    struct likeness room;
    const struct span likeness = scan_pack_likeness(record, &room);
    size_t bytes = ROW_OVERHEAD_BYTES + record->sample.len + batch->judgements.len +
                   (batch->keys.count - keys_before) * KEY_BYTES + strlen(record->queue_id) +
                   strlen(record->message_id) + strlen(record->sender) + strlen(record->subject) +
                   strlen(record->sender_name) + strlen(record->mail_from) + strlen(record->login) +
                   likeness.len;
    int64_t share = scan_share(record);
    array_add(&batch->changes, (struct share_change){ share, (int64_t)bytes });
    int flags = (record->delivered ? SCAN_DELIVERED : 0) |
                (record->truncated ? SCAN_TRUNCATED : 0) | (record->no_from ? SCAN_NO_FROM : 0) |
                (record->follow_up ? SCAN_FOLLOW_UP : 0) | (record->shadow ? SCAN_SHADOW : 0) |
                (record->trapped ? SCAN_TRAPPED : 0) | (record->flagged ? SCAN_FLAGGED : 0) |
                (record->upstream ? SCAN_UPSTREAM : 0);
    for (size_t i = 0; i < record->recipient_count; i++)
        flags |= 1 << (SCAN_VERDICTS_SHIFT + record->recipients[i].judgement.verdict);
    if (!db_run(batch->db,
                "INSERT INTO history VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12,"
                " ?13, ?14, ?15, ?16, ?17)",
                DB_ARGS(db_int(place), db_digest(&record->id), db_digest(&record->fingerprint),
                        db_int(record->channel), db_int(flags), db_text(record->queue_id),
                        db_text(record->message_id), db_text(record->sender),
                        db_text(record->subject), db_int(record->judgement.verdict),
                        db_blob(buf_span(&batch->judgements)), db_int((int64_t)bytes),
                        db_text(record->sender_name), db_text(record->mail_from),
                        db_text(record->login), db_blob(likeness), db_int(share)),
                err))
        return false;
    return record->sample.len == 0 ||
           db_run(batch->db, "INSERT INTO history_samples VALUES (?1, ?2)",
                  DB_ARGS(db_int(place), db_blob(record->sample)), err);
}

static void note_removal(struct history_batch *removals, const struct history_row *scan)
{
    scan_add_keys(&scan->record, scan->place, &removals->keys);
    array_add(&removals->changes, (struct share_change){ scan->share, -scan->bytes });
}

static bool delete_scan(struct db *db, int64_t place, struct error *err)
{
    struct db_args args = DB_ARGS(db_int(place));
    return db_run(db, "DELETE FROM history WHERE place = ?1", args, err) &&
           db_run(db, "DELETE FROM history_samples WHERE place = ?1", args, err);
}

#define OLDEST(where)                                                                              \
    "SELECT " SCAN_COLUMNS SCAN_NO_SAMPLE " FROM history h WHERE " where " ORDER BY place LIMIT "  \
    "?2"
#define OLDEST_BEFORE OLDEST("place < ?1")
#define OLDEST_FROM OLDEST("place >= ?1")
#define OLDEST_OF_SHARE OLDEST("share = ?1 AND share <> 0")
#define SHARES_OVER " FROM history_shares WHERE bytes > ?1"
#define OLDEST_OF_SHARES_OVER                                                                      \
    OLDEST("place IN (SELECT place FROM history WHERE share <> 0 AND share IN"                     \
           " (SELECT share" SHARES_OVER ") ORDER BY place LIMIT ?2)")

/* Each share that may lose scans, with the bytes that it may lose. */
typedef ARRAY_OF(struct share_change) surplus_list;

static bool read_surpluses(struct db *db, int64_t level, surplus_list *surpluses, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, "SELECT share, bytes" SHARES_OVER, DB_ARGS(db_int(level)), &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++) {
        const struct db_value *row = db_row(&rows, i);
        ok = array_add(surpluses, (struct share_change){ row[0].number, row[1].number - level }) ||
             error_no_memory(err);
    }
    db_rows_free(&rows);
    return ok;
}

static bool take_from_surplus(surplus_list *surpluses, const struct history_row *scan)
{
    for (size_t i = 0; i < surpluses->count; i++) {
        struct share_change *surplus = &surpluses->items[i];
        if (surplus->share == scan->share && surplus->bytes > 0) {
            surplus->bytes -= scan->bytes;
            return true;
        }
    }
    return false;
}

/* Deletes what one of those queries gives, until so many bytes are free. `surpluses` may be NULL.
 */
static bool delete_oldest(struct db *db, const char *sql, int64_t which, int64_t bytes,
                          surplus_list *surpluses, size_t *count, struct error *err)
{
    struct history_batch removals = { .db = db };
    struct db_rows rows = { 0 };
    struct history_row scan = { 0 };
    bool ok = db_select(db, sql, DB_ARGS(db_int(which), db_int(TRIM_ROWS)), &rows, err);
    *count = 0;
    for (size_t i = 0; ok && i < rows.count && bytes > 0; i++) {
        /* A damaged record must expire like any other. */
        history_row_read(db_row(&rows, i), &scan, &(struct error){ 0 });
        if (surpluses != NULL && !take_from_surplus(surpluses, &scan))
            continue;
        ++*count;
        note_removal(&removals, &scan);
        bytes -= scan.bytes;
        ok = delete_scan(db, scan.place, err);
    }
    array_free(&scan.recipients);
    db_rows_free(&rows);
    return finish_batch(&removals, delete_keys, ok, err);
}

/* Zeroes if there is none. */
static bool largest_share(struct db *db, struct share_change *largest, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, "SELECT share, bytes FROM history_shares ORDER BY bytes DESC LIMIT 1",
                        DB_NO_ARGS, &rows, err);
    *largest = (struct share_change){ 0 };
    if (ok && rows.count > 0)
        *largest = (struct share_change){ db_row(&rows, 0)[0].number, db_row(&rows, 0)[1].number };
    db_rows_free(&rows);
    return ok;
}

/* All shares over half the largest lose their oldest scans together. Deleting neighbouring rows is
 * several times as quick, and a flood to many addresses would otherwise outrun it. */
static bool make_history_fit(struct db *db, int64_t excess, int64_t max_bytes, size_t *count,
                             struct error *err)
{
    struct share_change largest;
    int64_t safe = max_bytes / SAFE_SHARE_ONE_IN;
    if (!largest_share(db, &largest, err))
        return false;
    safe = safe > SAFE_SHARE_BYTES ? safe : SAFE_SHARE_BYTES;
    int64_t level = largest.bytes / 2 > safe ? largest.bytes / 2 : safe;
    surplus_list surpluses = { 0 };
    bool ok = read_surpluses(db, level, &surpluses, err) &&
              delete_oldest(db, OLDEST_OF_SHARES_OVER, level, excess, &surpluses, count, err) &&
              (*count > 0 || delete_oldest(db, OLDEST_BEFORE, INT64_MAX, excess, NULL, count, err));
    array_free(&surpluses);
    return ok;
}

bool history_table_trim(struct db *db, int64_t before, int64_t max_bytes, struct trimmed *trimmed,
                        struct error *err)
{
    size_t expired, early = 0;
    int64_t bytes;
    if (!delete_oldest(db, OLDEST_BEFORE, scan_place(before, 0), INT64_MAX, NULL, &expired, err) ||
        !fact_get(db, FACT_HISTORY_BYTES, &bytes, err))
        return false;
    if (expired < TRIM_ROWS && bytes > max_bytes &&
        !(make_history_fit(db, bytes - max_bytes, max_bytes, &early, err) &&
          fact_get(db, FACT_HISTORY_BYTES, &bytes, err)))
        return false;
    trimmed->early += early;
    trimmed->more |= expired == TRIM_ROWS || (early > 0 && bytes > max_bytes);
    return true;
}

bool history_table_trim_future(struct db *db, int64_t now, int64_t keep, bool *more,
                               struct error *err)
{
    int64_t future = scan_place(now + WHEN_CLOCKS_DIFFER, 0), last, since;
    size_t count = 0;
    if (!db_number(db, "SELECT max(place) FROM history", DB_NO_ARGS, &last, err) ||
        !fact_get(db, FACT_FUTURE_SINCE, &since, err))
        return false;
    if (last < future)
        return since == 0 || fact_set(db, FACT_FUTURE_SINCE, 0, err);
    if (since == 0 || since > now)
        return fact_set(db, FACT_FUTURE_SINCE, now, err);
    bool ok =
        now - since < keep || delete_oldest(db, OLDEST_FROM, future, INT64_MAX, NULL, &count, err);
    *more |= count == TRIM_ROWS;
    return ok;
}

bool history_table_largest(struct db *db, struct largest *largest, struct error *err)
{
    struct share_change share;
    struct db_rows rows = { 0 };
    struct history_row scan = { 0 };
    bool ok = largest_share(db, &share, err) &&
              db_select(db, OLDEST_OF_SHARE, DB_ARGS(db_int(share.share), db_int(1)), &rows, err);
    *largest = (struct largest){ .bytes = share.bytes };
    if (ok && rows.count > 0 && history_row_read(db_row(&rows, 0), &scan, &(struct error){ 0 }) &&
        scan.record.recipient_count > 0) {
        text_copy_printable(largest->user, sizeof largest->user,
                            span_of(scan.record.recipients[0].user));
        largest->others = scan.record.recipient_count - 1;
    }
    array_free(&scan.recipients);
    db_rows_free(&rows);
    return ok;
}

bool history_table_find_name(struct db *db, int64_t user_hash, char name[USER_SIZE],
                             struct error *err)
{
    struct db_rows rows = { 0 };
    struct history_row scan = { 0 };
    bool ok = db_select(db,
                        "SELECT " SCAN_COLUMNS SCAN_NO_SAMPLE " FROM history_keys k"
                        " CROSS JOIN history h WHERE h.place = k.place AND key = ?1 LIMIT ?2",
                        DB_ARGS(db_int(scan_user_key(user_hash)), db_int(DB_SLICE)), &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++) {
        ok = history_row_read(db_row(&rows, i), &scan, err);
        for (size_t k = 0; ok && k < scan.record.recipient_count; k++)
            if (scan_user_hash(scan.record.recipients[k].user) == user_hash)
                snprintf(name, USER_SIZE, "%s", scan.record.recipients[k].user);
    }
    array_free(&scan.recipients);
    db_rows_free(&rows);
    return ok;
}

/* False if the scan is not that user's. Where the new name has a verdict already, that stays. */
static bool rename_recipient(struct history_row *scan, int64_t user_hash, const char *to)
{
    struct scan_recipient *recipients = scan->recipients.items;
    size_t count = scan->record.recipient_count, kept = 0;
    bool found = false, placed = to[0] == '\0';
    for (size_t i = 0; i < count; i++)
        placed |= strcmp(recipients[i].user, to) == 0 && scan_user_hash(to) != user_hash;
    for (size_t i = 0; i < count; i++) {
        if (scan_user_hash(recipients[i].user) == user_hash) {
            found = true;
            if (placed)
                continue;
            recipients[i].user = to;
            placed = true;
        }
        recipients[kept++] = recipients[i];
    }
    scan->record.recipient_count = kept;
    return found;
}

/* False unless that user sent it. What an erased user sent goes, whoever received it. */
static bool rename_login(struct history_row *scan, int64_t user_hash, const char *to)
{
    if (scan->record.login[0] == '\0' || scan_user_hash(scan->record.login) != user_hash)
        return false;
    scan->record.login = to;
    if (to[0] == '\0')
        scan->record.recipient_count = 0;
    return true;
}

static bool rename_in_row(struct db *db, const struct db_value *row, int64_t user_hash,
                          const char *to, struct error *err)
{
    struct history_batch removals = { .db = db }, additions = { .db = db };
    struct history_row scan = { 0 };
    bool ok = history_row_read(row, &scan, err);
    note_removal(&removals, &scan);
    bool received = ok && rename_recipient(&scan, user_hash, to);
    bool sent = ok && rename_login(&scan, user_hash, to);
    if (received || sent) {
        ok = finish_batch(&removals, delete_keys, delete_scan(db, scan.place, err), err) &&
             (scan.record.recipient_count == 0 ||
              history_batch_add(&additions, &scan.record, scan.place, err));
    }
    array_free(&removals.keys);
    array_free(&removals.changes);
    array_free(&scan.recipients);
    return history_batch_end(&additions, ok, err);
}

bool history_table_rename(struct db *db, int64_t user_hash, const char *to, struct error *err)
{
    struct db_rows rows = { 0 };
    int64_t after = -1;
    bool ok = true;
    for (bool more = true; ok && more; more = rows.count == DB_SLICE) {
        ok = db_select(
            db,
            "SELECT " SCAN_COLUMNS SCAN_SAMPLE " FROM history_keys k CROSS JOIN history h"
            " WHERE h.place = k.place AND key = ?1 AND k.place > ?2"
            " ORDER BY k.place LIMIT ?3",
            DB_ARGS(db_int(scan_user_key(user_hash)), db_int(after), db_int(DB_SLICE)), &rows, err);
        for (size_t i = 0; ok && i < rows.count; i++) {
            after = db_row(&rows, i)->number;
            ok = rename_in_row(db, db_row(&rows, i), user_hash, to, err);
        }
    }
    db_rows_free(&rows);
    return ok;
}

bool history_table_move(struct db *db, const struct db_value *row, int64_t node_number,
                        int64_t *place, struct error *err)
{
    struct history_batch removals = { .db = db }, additions = { .db = db };
    struct history_row scan = { 0 };
    *place = 0;
    bool ok = history_row_read(row, &scan, err) &&
              history_table_free_place(db, scan.record.time, place, err);
    *place += node_number;
    note_removal(&removals, &scan);
    ok = finish_batch(&removals, delete_keys, ok && delete_scan(db, scan.place, err), err) &&
         history_batch_add(&additions, &scan.record, *place, err);
    array_free(&scan.recipients);
    return history_batch_end(&additions, ok, err);
}

bool history_table_merge(struct db *db, const struct db_rows *rows, row_numbers *crowded,
                         struct error *err)
{
    if (rows->count == 0)
        return true;
    struct history_batch batch = { .db = db };
    struct db_rows present = { 0 };
    struct history_row scan = { 0 };
    bool ok =
        db_select(db, "SELECT place, id FROM history WHERE place BETWEEN ?1 AND ?2 ORDER BY place",
                  DB_ARGS(*db_row(rows, 0), *db_row(rows, rows->count - 1)), &present, err);
    for (size_t i = 0, next = 0; ok && i < rows->count; i++) {
        ok = history_row_read(db_row(rows, i), &scan, err);
        while (next < present.count && db_row(&present, next)->number < scan.place)
            next++;
        if (ok && (next == present.count || db_row(&present, next)->number != scan.place))
            ok = history_batch_add(&batch, &scan.record, scan.place, err);
        else if (ok && crowded != NULL &&
                 !span_equal(db_row(&present, next)[1].bytes, db_row(rows, i)[1].bytes))
            ok = array_add(crowded, i) || error_no_memory(err);
    }
    array_free(&scan.recipients);
    db_rows_free(&present);
    return history_batch_end(&batch, ok, err);
}

bool history_table_copy(struct db *from, struct db *to, struct error *err)
{
    struct db_rows rows = { 0 };
    int64_t after = -1;
    bool ok;
    do {
        ok = db_select(from,
                       "SELECT " SCAN_COLUMNS SCAN_SAMPLE
                       " FROM history h WHERE place > ?1 ORDER BY place LIMIT ?2",
                       DB_ARGS(db_int(after), db_int(DB_SLICE)), &rows, err) &&
             history_table_merge(to, &rows, NULL, err);
        if (rows.count > 0)
            after = db_row(&rows, rows.count - 1)->number;
    } while (ok && rows.count == DB_SLICE);
    db_rows_free(&rows);
    return ok;
}
