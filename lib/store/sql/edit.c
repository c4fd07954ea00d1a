#include "store/sql/edit.h"

#include <inttypes.h>
#include <jansson.h>

#include "store/sql/facts.h"
#include "store/sql/history_table.h"
#include "store/sql/usage.h"

static void add_numbers(struct buf *data, const char *name, const int64_t *numbers, size_t count)
{
    buf_printf(data, "\"%s\":[", name);
    for (size_t i = 0; i < count; i++)
        buf_printf(data, "%s%" PRId64, i > 0 ? "," : "", numbers[i]);
    buf_add_char(data, ']');
}

bool edit_describe(const struct edit *edit, struct buf *data, struct error *err)
{
    buf_add_char(data, '{');
    if (edit->user_hash != 0)
        buf_printf(data, "\"user_hash\":%" PRId64 ",", edit->user_hash);
    add_numbers(data, "entries", edit->entries, edit->entry_count);
    if (edit->batch_count > 0) {
        buf_add_char(data, ',');
        add_numbers(data, "batches", edit->batches, edit->batch_count);
    }
    buf_add_char(data, '}');
    return !data->failed || error_no_memory(err);
}

#define SHARERS "sample_of = ?1 AND sample_of <> 0"
#define HEIR "(SELECT max(seq) FROM ledger WHERE " SHARERS ")"

/* For an entry that is gone. If others have the same sample, the newest of them takes it over.
 * Only the local file is asked which, since waiting for PostgreSQL at each entry would be slow. */
static bool release_sample(struct db *db, int64_t seq, struct error *err)
{
    struct db_args args = DB_ARGS(db_int(seq));
    int64_t heir = 0;
    if (db->local && !db_number(db, "SELECT " HEIR, args, &heir, err))
        return false;
    return ((db->local && heir == 0) ||
            (usage_count_bytes(db, heir, -1, err) &&
             db_run(db, "UPDATE ledger_samples SET seq = " HEIR " WHERE seq = ?1 AND " HEIR " > 0",
                    args, err) &&
             db_run(db, "UPDATE ledger SET sample_of = " HEIR " WHERE " SHARERS, args, err) &&
             usage_count_bytes(db, heir, 1, err))) &&
           db_run(db, "DELETE FROM ledger_samples WHERE seq = ?1", args, err);
}

static bool edit_entry(struct db *db, int64_t seq, const char *to, bool by_user, struct error *err)
{
    struct db_args args = DB_ARGS(db_int(seq), db_text(to), db_int(ENTRY_EDIT), db_int(ENTRY_KEY));
    if (!usage_count_bytes(db, seq, -1, err) ||
        (by_user && !db_run(db, "UPDATE ledger SET mailbox = ?2 WHERE seq = ?1", args, err)))
        return false;
    if (to[0] != '\0')
        return usage_count_bytes(db, seq, 1, err);
    return db_run(db, "DELETE FROM ledger WHERE seq = ?1 AND kind NOT IN (?3, ?4)", args, err) &&
           release_sample(db, seq, err);
}

bool edit_drop_entry(struct db *db, int64_t seq, struct error *err)
{
    return edit_entry(db, seq, "", false, err);
}

int64_t edit_user_hash(const struct entry *entry)
{
    json_t *data =
        entry->kind == ENTRY_EDIT ? json_loadb(entry->data.data, entry->data.len, 0, NULL) : NULL;
    int64_t hash = json_integer_value(json_object_get(data, "user_hash"));
    json_decref(data);
    return hash;
}

bool edit_apply(struct db *db, const struct entry *edit, struct error *err)
{
    json_t *data = json_loadb(edit->data.data, edit->data.len, 0, NULL);
    const json_t *seqs = json_object_get(data, "entries");
    const json_t *batches = json_object_get(data, "batches");
    const json_t *user_hash = json_object_get(data, "user_hash");
    bool by_user = user_hash != NULL;
    bool ok = json_is_array(seqs) ||
              error_set(err, ERROR_DAMAGED, "cannot read ledger entry %" PRId64, edit->seq);
    for (size_t i = 0; ok && i < json_array_size(seqs); i++)
        ok = edit_entry(db, json_integer_value(json_array_get(seqs, i)), edit->user, by_user, err);
    for (size_t i = 0; ok && i < json_array_size(batches); i++)
        ok = db_run(db, "UPDATE ledger SET data = ?3 WHERE seq = ?1 AND kind = ?2",
                    DB_ARGS(db_int(json_integer_value(json_array_get(batches, i))),
                            db_int(ENTRY_BATCH), db_blob(span_of("{}"))),
                    err);
    ok = ok && usage_drop_empty(db, err);
    if (ok && by_user)
        ok = history_table_rename(db, json_integer_value(user_hash), edit->user, err);
    if (ok && by_user && edit->user[0] == '\0' && db->local)
        ok = fact_set(db, FACT_UNSCRUBBED, 1, err);
    json_decref(data);
    return ok;
}
