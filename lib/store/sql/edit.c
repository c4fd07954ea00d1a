#include "store/sql/edit.h"

#include <inttypes.h>
#include <jansson.h>

#include "store/sql/facts.h"
#include "store/sql/history_table.h"

bool edit_describe(const int64_t *seqs, size_t count, const char *user, struct buf *data,
                   struct error *err)
{
    buf_add_char(data, '{');
    if (user != NULL)
        buf_printf(data, "\"user_hash\":%" PRId64 ",", scan_user_hash(user));
    buf_add_text(data, "\"entries\":[");
    for (size_t i = 0; i < count; i++)
        buf_printf(data, "%s%" PRId64, i > 0 ? "," : "", seqs[i]);
    buf_add_text(data, "]}");
    return !data->failed || error_no_memory(err);
}

static bool edit_entry(struct db *db, int64_t seq, const char *to, bool by_user, struct error *err)
{
    struct db_args args = DB_ARGS(db_int(seq), db_text(to), db_int(ENTRY_EDIT), db_int(ENTRY_KEY));
    if (by_user && !db_run(db, "UPDATE ledger SET mailbox = ?2 WHERE seq = ?1", args, err))
        return false;
    return to[0] != '\0' ||
           (db_run(db, "DELETE FROM ledger WHERE seq = ?1 AND kind NOT IN (?3, ?4)", args, err) &&
            db_run(db, "DELETE FROM ledger_samples WHERE seq = ?1", args, err));
}

bool edit_apply(struct db *db, const struct entry *edit, struct error *err)
{
    json_t *data = json_loadb(edit->data.data, edit->data.len, 0, NULL);
    const json_t *seqs = json_object_get(data, "entries");
    const json_t *user_hash = json_object_get(data, "user_hash");
    bool by_user = user_hash != NULL;
    bool ok = json_is_array(seqs) ||
              error_set(err, ERROR_DAMAGED, "cannot read ledger entry %" PRId64, edit->seq);
    for (size_t i = 0; ok && i < json_array_size(seqs); i++)
        ok = edit_entry(db, json_integer_value(json_array_get(seqs, i)), edit->user, by_user, err);
    if (ok && by_user)
        ok = history_table_rename(db, json_integer_value(user_hash), edit->user, err);
    if (ok && by_user && edit->user[0] == '\0' && db->local)
        ok = db_run(db, "DELETE FROM snapshot", DB_NO_ARGS, err) &&
             fact_set(db, FACT_UNSCRUBBED, 1, err);
    json_decref(data);
    return ok;
}
