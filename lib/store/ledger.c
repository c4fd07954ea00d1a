/* Writing the ledger. */
#include "store/ledger.h"

#include <string.h>

#include "base/map.h"
#include "base/when.h"
#include "store/handle.h"
#include "store/sql/edit.h"
#include "store/sql/entries.h"
#include "store/sql/history_table.h"

const char *const entry_kind_names[ENTRY_KIND_COUNT] = {
    "feedback", "key",  "batch",    "undo",  "rebuild", "account", "token",
    "list",     "edit", "contacts", "alarm", "sweep",   "sent",
};
const char *const source_names[SOURCE_COUNT] = { "report",  "import",   "silence",
                                                 "implied", "upstream", "trap" };

bool ledger_begin(struct store *store, struct error *err)
{
    /* A local copy needs no sync: what a power cut loses is fetched again. */
    bool ok = store->cluster != NULL
                  ? cluster_begin(store->cluster, err) && db_begin(store->local, DB_WRITE, err)
                  : db_begin(store->local, DB_DURABLE, err);
    if (ok && entries_head(store->local, &store->head, err))
        return true;
    ledger_rollback(store);
    return false;
}

bool ledger_append(struct store *store, struct entry *entry, struct error *err)
{
    entry->seq = ++store->head;
    struct entry stored = *entry;
    if (stored.user == NULL)
        stored.user = "";
    return (store->cluster == NULL || cluster_append(store->cluster, &stored, err)) &&
           entries_add(store->local, &stored, err);
}

static bool append_edit(struct store *store, const struct edit *edit, const char *to, int64_t time,
                        struct error *err)
{
    struct buf data = { 0 };
    bool ok = edit_describe(edit, &data, err);
    struct entry entry = { .time = time, .kind = ENTRY_EDIT, .user = to, .data = buf_span(&data) };
    ok = ok && ledger_append(store, &entry, err);
    buf_free(&data);
    return ok;
}

bool ledger_drop(struct store *store, const int64_t *seqs, size_t count, int64_t time,
                 struct error *err)
{
    return append_edit(store, &(struct edit){ .entries = seqs, .entry_count = count }, "", time,
                       err);
}

/* What the ledger holds of one user. */
struct traces {
    char local_part[USER_SIZE];
    ARRAY_OF(int64_t) entries, batches;
    struct map in_batch; /* of struct batch_number: those that have any of the entries */
};

struct batch_number {
    int64_t seq;
};

static bool note_entry(void *context, const struct entry *entry)
{
    struct traces *traces = context;
    traces->entries.failed |=
        entry->batch != 0 && map_put(&traces->in_batch, &entry->batch) == NULL;
    return array_add(&traces->entries, entry->seq);
}

/* An import's note is usually the path of a mailbox, which may spell the name in any way. A batch
 * has none of the user's entries if their mail was known already. */
static bool note_batch(void *context, const struct entry *batch)
{
    struct traces *traces = context;
    json_t *data = entry_data(batch, &(struct error){ 0 });
    if (map_get(&traces->in_batch, &batch->seq) != NULL ||
        strcasestr(entry_text(data, "note"), traces->local_part) != NULL)
        array_add(&traces->batches, batch->seq);
    json_decref(data);
    return true;
}

static bool edit_user(struct store *store, const char *from, const char *to, int64_t time,
                      struct error *err)
{
    if (from[0] == '\0')
        return error_set(err, ERROR_INVALID, "the site itself cannot be renamed or erased");
    const struct ledger_query own = { .user = from, .without_samples = true },
                              imports = { .kinds = 1 << ENTRY_BATCH,
                                          .sources = 1 << SOURCE_IMPORT };
    struct traces traces = { .in_batch = MAP_OF(struct batch_number, seq) };
    snprintf(traces.local_part, sizeof traces.local_part, "%.*s", (int)strcspn(from, "@"), from);
    bool ok = ledger_read(store, &own, note_entry, &traces, err) &&
              (to[0] != '\0' || ledger_read(store, &imports, note_batch, &traces, err)) &&
              (!(traces.entries.failed || traces.batches.failed) || error_no_memory(err));
    const struct edit edit = { scan_user_hash(from), traces.entries.items, traces.entries.count,
                               traces.batches.items, traces.batches.count };
    ok = ok && append_edit(store, &edit, to, time, err);
    array_free(&traces.entries);
    array_free(&traces.batches);
    map_free(&traces.in_batch);
    return ok;
}

bool ledger_erase_user(struct store *store, const char *user, int64_t time, struct error *err)
{
    return edit_user(store, user, "", time, err);
}

static bool find_name(struct db *db, int64_t user_hash, char name[USER_SIZE], struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, "SELECT DISTINCT mailbox FROM ledger", DB_NO_ARGS, &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++)
        if (scan_user_hash(db_row(&rows, i)->bytes.data) == user_hash)
            snprintf(name, USER_SIZE, "%s", db_row(&rows, i)->bytes.data);
    db_rows_free(&rows);
    return ok && (name[0] != '\0' || history_table_find_name(db, user_hash, name, err));
}

bool ledger_erase_hash(struct store *store, int64_t user_hash, int64_t time, struct error *err)
{
    char name[USER_SIZE] = "";
    return find_name(store->local, user_hash, name, err) &&
           (name[0] != '\0'
                ? ledger_erase_user(store, name, time, err)
                : append_edit(store, &(struct edit){ .user_hash = user_hash }, "", time, err));
}

bool ledger_rename_user(struct store *store, const char *from, const char *to, int64_t time,
                        struct error *err)
{
    if (to[0] == '\0')
        return error_set(err, ERROR_INVALID, "the new name is empty");
    return edit_user(store, from, to, time, err);
}

int64_t ledger_edited_user(const struct entry *entry)
{
    return edit_user_hash(entry);
}

int64_t ledger_user_hash(const char *user)
{
    return scan_user_hash(user);
}

bool ledger_commit(struct store *store, struct error *err)
{
    return db_end(store->local,
                  store->cluster == NULL || cluster_commit(store->cluster, store->head, err), err);
}

void ledger_rollback(struct store *store)
{
    db_rollback(store->local);
    if (store->cluster != NULL)
        cluster_rollback(store->cluster);
}

bool ledger_head(struct store *store, int64_t *seq, struct error *err)
{
    return entries_head(store->local, seq, err);
}

bool ledger_usage(struct store *store, const char *user, int64_t now, struct ledger_usage *usage,
                  struct error *err)
{
    struct db_args args = DB_ARGS(db_text(user), db_int(now / WHEN_DAY));
    return db_number(store->local, "SELECT bytes FROM usage WHERE mailbox = ?1", args,
                     &usage->bytes, err) &&
           db_number(store->local, "SELECT reports FROM usage WHERE mailbox = ?1 AND day = ?2",
                     args, &usage->reports, err);
}

bool ledger_follow(struct store *store, struct error *err)
{
    return store->cluster == NULL || cluster_follow(store->cluster, err);
}
