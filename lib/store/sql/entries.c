#include "store/sql/entries.h"

#include <inttypes.h>
#include <sodium.h>

#include "store/sql/edit.h"
#include "store/sql/usage.h"

static bool below(const struct db_value *value, int64_t count)
{
    return value->number >= 0 && value->number < count;
}

bool entry_from_row(const struct db_value *row, struct entry *entry, struct error *err)
{
    if (!below(&row[2], ENTRY_KIND_COUNT) || !below(&row[5], LABEL_COUNT) ||
        !below(&row[6], SOURCE_COUNT) || !below(&row[7], VERDICT_COUNT))
        return error_set(err, ERROR_DAMAGED,
                         "ledger entry %" PRId64 " is damaged, or from a newer chaffd",
                         row[0].number);
    *entry = (struct entry){
        .seq = row[0].number,
        .time = row[1].number,
        .kind = (enum entry_kind)row[2].number,
        .user = row[3].bytes.data,
        .batch = row[4].number,
        .label = (enum label)row[5].number,
        .source = (enum source)row[6].number,
        .was = (enum verdict)row[7].number,
        .fingerprint = db_to_digest(&row[8]),
        .data = row[9].bytes,
    };
    return true;
}

/* The last entry is never a dropped one, since the edit that drops it comes after it. */
bool entries_head(struct db *db, int64_t *seq, struct error *err)
{
    return db_number(db, "SELECT max(seq) FROM ledger", DB_NO_ARGS, seq, err);
}

static bool insert(struct db *db, const struct entry *entry, struct error *err)
{
    bool has_sample = entry->kind == ENTRY_FEEDBACK && entry->data.len > 0;
    const struct span none = span_of("");
    struct digest hash = { 0 };
    if (has_sample)
        crypto_generichash(hash.bytes, sizeof hash.bytes, (const uint8_t *)entry->data.data,
                           entry->data.len, NULL, 0);
    return db_run(db,
                  "INSERT INTO ledger VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10,"
                  " coalesce((SELECT seq FROM ledger_samples WHERE hash = ?11), 0))",
                  DB_ARGS(db_int(entry->seq), db_int(entry->time), db_int(entry->kind),
                          db_text(entry->user), db_int(entry->batch), db_int(entry->label),
                          db_int(entry->source), db_int(entry->was), db_digest(&entry->fingerprint),
                          db_blob(has_sample ? none : entry->data), db_digest(&hash)),
                  err) &&
           (!has_sample ||
            db_run(db,
                   "INSERT INTO ledger_samples VALUES (?1, ?2, ?3) ON CONFLICT (hash) DO NOTHING",
                   DB_ARGS(db_int(entry->seq), db_blob(entry->data), db_digest(&hash)), err)) &&
           usage_add(db, entry, err);
}

bool entries_add(struct db *db, const struct entry *entry, struct error *err)
{
    return (entry->kind != ENTRY_EDIT || edit_apply(db, entry, err)) && insert(db, entry, err);
}

bool entries_each(struct db *db, int64_t after, int64_t last, entries_fn *each, void *context,
                  struct error *err)
{
    struct db_rows rows = { 0 };
    struct entry entry = { .seq = after };
    bool ok = true;
    for (bool more = true; ok && more; more = rows.count == DB_SLICE) {
        ok = db_select(db,
                       "SELECT " ENTRY_COLUMNS ENTRY_SAMPLE
                       " FROM ledger WHERE seq > ?1 AND seq <= ?2 ORDER BY seq LIMIT ?3",
                       DB_ARGS(db_int(entry.seq), db_int(last), db_int(DB_SLICE)), &rows, err);
        for (size_t i = 0; ok && i < rows.count; i++)
            ok = entry_from_row(db_row(&rows, i), &entry, err) && each(context, &entry, err);
    }
    db_rows_free(&rows);
    return ok;
}

static bool drop_one(void *db, const struct entry *entry, struct error *err)
{
    return edit_drop_entry(db, entry->seq, err);
}

bool entries_rewind(struct db *db, int64_t head, struct error *err)
{
    return entries_each(db, head, INT64_MAX, drop_one, db, err) &&
           db_run(db, "DELETE FROM ledger WHERE seq > ?1", DB_ARGS(db_int(head)), err);
}
