#include "store/schema.h"

#include <inttypes.h>
#include <stdio.h>

#include "store/files.h"

#define APPLICATION_ID 0x63686166 /* "chaf" */
#define FULL_CHECK_BYTES (32 << 20)

/* Released steps never change: a new format is a new step. Samples have tables of their own, so
 * that listing and searching read few pages. */
#define COMMON_TABLES_1(INT, TEXT, BLOB, CLUSTERED)                                                \
    "CREATE TABLE facts (name " TEXT " PRIMARY KEY, value " INT " NOT NULL)" CLUSTERED ";"         \
    "CREATE TABLE jobs (name " TEXT " PRIMARY KEY, time " INT " NOT NULL)" CLUSTERED ";"           \
    "CREATE TABLE ledger (seq " INT " PRIMARY KEY, time " INT " NOT NULL, kind " INT " NOT NULL,"  \
    " mailbox " TEXT " NOT NULL, batch " INT " NOT NULL, label " INT " NOT NULL,"                  \
    " source " INT " NOT NULL, was " INT " NOT NULL, fingerprint " BLOB " NOT NULL,"               \
    " data " BLOB " NOT NULL);"                                                                    \
    "CREATE TABLE ledger_samples (seq " INT " PRIMARY KEY, sample " BLOB " NOT NULL);"             \
    "CREATE TABLE history (place " INT " PRIMARY KEY, id " BLOB " NOT NULL,"                       \
    " fingerprint " BLOB " NOT NULL, channel " INT " NOT NULL, flags " INT " NOT NULL,"            \
    " queue_id " TEXT " NOT NULL, message_id " TEXT " NOT NULL, sender " TEXT " NOT NULL,"         \
    " subject " TEXT " NOT NULL, verdict " INT " NOT NULL, judgements " BLOB " NOT NULL,"          \
    " bytes " INT " NOT NULL);"                                                                    \
    "CREATE TABLE history_samples (place " INT " PRIMARY KEY, sample " BLOB " NOT NULL);"          \
    "CREATE TABLE history_keys (key " INT ", place " INT ","                                       \
    " PRIMARY KEY (key, place))" CLUSTERED ";"                                                     \
    "CREATE TABLE traffic (day " INT ", identity " INT ", slot " INT ", scans " INT " NOT NULL,"   \
    " PRIMARY KEY (day, identity, slot))" CLUSTERED ";"

#define LOCAL_1                                                                                    \
    COMMON_TABLES_1("INTEGER", "TEXT", "BLOB", " WITHOUT ROWID")                                   \
    "CREATE INDEX ledger_by_kind ON ledger (kind) WHERE kind <> 0;"                                \
    "CREATE INDEX ledger_by_source ON ledger (source) WHERE kind = 0;"                             \
    "CREATE INDEX ledger_by_batch ON ledger (batch) WHERE batch <> 0;"                             \
    "CREATE INDEX ledger_by_mailbox ON ledger (mailbox);"                                          \
    "CREATE INDEX ledger_by_time ON ledger (time);"                                                \
    "CREATE TABLE snapshot (page INTEGER PRIMARY KEY, checksum INTEGER NOT NULL,"                  \
    " data BLOB NOT NULL);"                                                                        \
    "CREATE TABLE outbox (place INTEGER PRIMARY KEY);"

#define SHARED_1                                                                                   \
    COMMON_TABLES_1("bigint", "text COLLATE \"C\"", "bytea", "")                                   \
    "ALTER TABLE ledger_samples ALTER sample SET STORAGE EXTERNAL;"                                \
    "ALTER TABLE history_samples ALTER sample SET STORAGE EXTERNAL;"                               \
    "CREATE TABLE commits (seq bigint PRIMARY KEY, stamp bigint NOT NULL);"                        \
    "CREATE TABLE nodes (identity bigint PRIMARY KEY, number bigint NOT NULL UNIQUE,"              \
    " name text NOT NULL, seq bigint NOT NULL, seen bigint NOT NULL);"

#define COMMON_2(INT, TEXT, BLOB)                                                                  \
    "ALTER TABLE history ADD COLUMN sender_name " TEXT " NOT NULL DEFAULT '';"                     \
    "ALTER TABLE history ADD COLUMN mail_from " TEXT " NOT NULL DEFAULT '';"                       \
    "ALTER TABLE history ADD COLUMN login " TEXT " NOT NULL DEFAULT '';"                           \
    "ALTER TABLE history ADD COLUMN likeness " BLOB " NOT NULL DEFAULT '';"                        \
    "ALTER TABLE history ADD COLUMN share " INT " NOT NULL DEFAULT 0;"                             \
    "CREATE INDEX history_by_share ON history (share, place) WHERE share <> 0;"                    \
    "CREATE TABLE history_shares (share " INT " PRIMARY KEY, bytes " INT " NOT NULL);"             \
    "ALTER TABLE ledger ADD COLUMN sample_of " INT " NOT NULL DEFAULT 0;"                          \
    "CREATE INDEX ledger_by_sample ON ledger (sample_of, seq) WHERE sample_of <> 0;"               \
    "ALTER TABLE ledger_samples ADD COLUMN hash " BLOB ";"                                         \
    "CREATE UNIQUE INDEX ledger_samples_by_hash ON ledger_samples (hash);"

#define USAGE_2                                                                                    \
    "CREATE TABLE usage (mailbox TEXT PRIMARY KEY, bytes INTEGER NOT NULL,"                        \
    " day INTEGER NOT NULL DEFAULT 0, reports INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;"          \
    "INSERT INTO usage (mailbox, bytes) SELECT mailbox, sum(200 + length(data) + coalesce("        \
    "(SELECT length(sample) FROM ledger_samples s WHERE s.seq = ledger.seq), 0)) FROM ledger"      \
    " WHERE mailbox <> '' AND kind <> 8 AND source = 0 GROUP BY mailbox;"

#define SNAPSHOT_2                                                                                 \
    "DROP TABLE snapshot;"                                                                         \
    "CREATE TABLE snapshot (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL,"                    \
    " position INTEGER NOT NULL, steps INTEGER NOT NULL, rebuilt_at INTEGER NOT NULL,"             \
    " revised_at INTEGER NOT NULL);"

#define COMMITS_2                                                                                  \
    "CREATE TABLE commits (seq INTEGER PRIMARY KEY, stamp INTEGER NOT NULL, origin INTEGER);"      \
    "INSERT INTO commits SELECT (SELECT max(seq) FROM ledger), value, NULL FROM facts"             \
    " WHERE name = 'stamp' AND EXISTS (SELECT 1 FROM ledger);"                                     \
    "DELETE FROM facts WHERE name = 'stamp';"

#define LOCAL_2 COMMON_2("INTEGER", "TEXT", "BLOB") USAGE_2 SNAPSHOT_2 COMMITS_2
#define SHARED_2                                                                                   \
    COMMON_2("bigint", "text COLLATE \"C\"", "bytea")                                              \
    "ALTER TABLE commits ADD COLUMN origin bigint;"

static const char *const local_steps[] = { LOCAL_1, LOCAL_2 };
static const char *const shared_steps[] = { SHARED_1, SHARED_2 };

const struct schema schema_local = { local_steps, COUNT_OF(local_steps) };
const struct schema schema_shared = { shared_steps, COUNT_OF(shared_steps) };

bool schema_identify(struct db *file, const char *path, const struct schema *schema,
                     int64_t *version, struct error *err)
{
    int64_t application, objects;
    if (!db_number(file, "SELECT count(*) FROM sqlite_schema", DB_NO_ARGS, &objects, err) ||
        !db_number(file, "SELECT * FROM pragma_application_id", DB_NO_ARGS, &application, err) ||
        !db_number(file, "SELECT * FROM pragma_user_version", DB_NO_ARGS, version, err))
        return false;
    if (application == 0 && *version == 0 && objects == 0)
        return true;
    if (application != APPLICATION_ID || *version < 1)
        return error_set(err, ERROR_DAMAGED, "%s is not a chaffd database", path);
    if (*version > schema->version)
        return error_set(err, ERROR_CONFLICT,
                         "%s has format %" PRId64 ", from a newer chaffd; this one reads formats up"
                         " to %" PRId64,
                         path, *version, schema->version);
    return true;
}

bool schema_upgrade(struct db *file, const struct schema *schema, int64_t version,
                    struct error *err)
{
    if (version == schema->version)
        return true;
    char mark[96];
    snprintf(mark, sizeof mark, "PRAGMA application_id = %d; PRAGMA user_version = %" PRId64,
             APPLICATION_ID, schema->version);
    bool ok = db_begin(file, DB_DURABLE, err) && db_upgrade(file, schema, version, err) &&
              db_script(file, mark, err);
    return db_end(file, ok, err);
}

static bool check_pages(struct db *file, const char *path, const char *sql, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(file, sql, DB_NO_ARGS, &rows, err);
    if (ok && rows.count > 0 && !span_is(db_row(&rows, 0)->bytes, "ok"))
        ok = error_set(err, ERROR_DAMAGED, "%s is damaged: %s", path, db_row(&rows, 0)->bytes.data);
    db_rows_free(&rows);
    return ok;
}

/* Walks to both ends of the large tables. */
static bool check_ends(struct db *file, struct error *err)
{
#define ENDS(table, key) "SELECT min(" key ") FROM " table "; SELECT max(" key ") FROM " table ";"
    return db_script(file,
                     ENDS("ledger", "seq") ENDS("ledger", "mailbox") ENDS("ledger", "time")
                         ENDS("ledger_samples", "seq") ENDS("history", "place")
                             ENDS("history_samples", "place") ENDS("history_keys", "key"),
                     err);
}

bool schema_check(struct db *file, const char *path, bool thorough, struct error *err)
{
    int64_t bytes;
    if (!db_number(file, SCHEMA_FILE_BYTES, DB_NO_ARGS, &bytes, err))
        return false;
    /* SQLite reads the missing end of a last page as zeroes. Pages in the log may lie past it. */
    if (files_size(path, "") < bytes && files_size(path, "-wal") <= 0)
        return error_set(err, ERROR_DAMAGED, "%s is damaged: its end is cut off", path);
    if (thorough)
        return check_pages(file, path, "PRAGMA integrity_check(1)", err);
    return bytes <= FULL_CHECK_BYTES ? check_pages(file, path, "PRAGMA quick_check(1)", err)
                                     : check_ends(file, err);
}
