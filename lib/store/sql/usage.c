#include "store/sql/usage.h"

#include "base/when.h"

/* What a row and its places in the indexes take. Format 1's rows were counted with it too. */
#define ENTRY_OVERHEAD_BYTES 200

bool usage_count_bytes(struct db *db, int64_t seq, int sign, struct error *err)
{
    return !db->local ||
           db_run(db,
                  "INSERT INTO usage (mailbox, bytes) SELECT mailbox, ?2 * (?3 + length(data) +"
                  " coalesce((SELECT length(sample) FROM ledger_samples WHERE seq = ?1), 0))"
                  " FROM ledger WHERE seq = ?1 AND mailbox <> '' AND kind NOT IN (?4, ?5)"
                  " AND source IN (?6, ?7)"
                  " ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes",
                  DB_ARGS(db_int(seq), db_int(sign), db_int(ENTRY_OVERHEAD_BYTES),
                          db_int(ENTRY_EDIT), db_int(ENTRY_CONTACTS), db_int(SOURCE_REPORT),
                          db_int(SOURCE_IMPLIED)),
                  err);
}

bool usage_add(struct db *db, const struct entry *entry, struct error *err)
{
    if (!db->local || entry->user[0] == '\0' || !source_is_users_own(entry->source))
        return true;
    return usage_count_bytes(db, entry->seq, 1, err) &&
           (entry->kind != ENTRY_FEEDBACK || entry->label == LABEL_NONE ||
            db_run(db,
                   "UPDATE usage SET reports = iif(day = ?2, reports, 0) + 1, day = ?2"
                   " WHERE mailbox = ?1",
                   DB_ARGS(db_text(entry->user), db_int(entry->time / WHEN_DAY)), err));
}

bool usage_drop_empty(struct db *db, struct error *err)
{
    return !db->local || db_run(db, "DELETE FROM usage WHERE bytes <= 0", DB_NO_ARGS, err);
}
