#include "store/sqlite.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#define CACHED_STATEMENTS 64
#define BUSY_WAIT_MS 5000
#define CHECKPOINT_WAIT_MS 20
#define PAGE_BYTES 8192
#define CHECKPOINT_PAGES (SQLITE_WAL_CAP / 2 / PAGE_BYTES)

struct cached {
    uint64_t hash, used;
    sqlite3_stmt *statement;
};

struct sqlite {
    struct db db;
    sqlite3 *handle;
    bool scratch, syncing, in_transaction;
    int next_forced_checkpoint; /* in pages of log */
    uint64_t uses;
    int64_t steps;
    struct cached cache[CACHED_STATEMENTS];
};

static bool fail(const struct sqlite *self, struct error *err)
{
    int code = sqlite3_errcode(self->handle);
    const char *path = sqlite3_db_filename(self->handle, "main");
    const char *text = sqlite3_errmsg(self->handle);
    int system_code = sqlite3_system_errno(self->handle);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return error_set(err, ERROR_DAMAGED, "%s is damaged: %s", path, text);
    if (code == SQLITE_IOERR && system_code != 0)
        return error_set(err, ERROR_UNAVAILABLE, "%s: %s: %s", path, text, strerror(system_code));
    return error_set(err, ERROR_UNAVAILABLE, "%s: %s", path, text);
}

static sqlite3_stmt *prepare(struct sqlite *self, const char *sql)
{
    uint64_t hash = XXH3_64bits(sql, strlen(sql));
    struct cached *oldest = self->cache;
    for (struct cached *slot = self->cache; slot < self->cache + CACHED_STATEMENTS; slot++) {
        if (slot->hash == hash && slot->statement != NULL) {
            slot->used = ++self->uses;
            return slot->statement;
        }
        if (slot->used < oldest->used)
            oldest = slot;
    }
    sqlite3_finalize(oldest->statement);
    *oldest = (struct cached){ .hash = hash, .used = ++self->uses };
    sqlite3_prepare_v3(self->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &oldest->statement, NULL);
    return oldest->statement;
}

static int bind_value(sqlite3_stmt *statement, int number, const struct db_value *value)
{
    const char *data = value->bytes.len > 0 ? value->bytes.data : "";
    if (value->type == DB_TYPE_INT)
        return sqlite3_bind_int64(statement, number, value->number);
    if (value->type == DB_TYPE_TEXT)
        return sqlite3_bind_text64(statement, number, data, value->bytes.len, SQLITE_STATIC,
                                   SQLITE_UTF8);
    return sqlite3_bind_blob64(statement, number, data, value->bytes.len, SQLITE_STATIC);
}

static void add_row(sqlite3_stmt *statement, struct db_rows *rows)
{
    int columns = sqlite3_column_count(statement);
    rows->columns = (size_t)columns;
    for (int i = 0; i < columns; i++) {
        int type = sqlite3_column_type(statement, i);
        struct db_value value = { .type = type == SQLITE_TEXT ? DB_TYPE_TEXT : DB_TYPE_BLOB };
        if (type == SQLITE_INTEGER) {
            value = db_int(sqlite3_column_int64(statement, i));
        } else {
            value.bytes.data = sqlite3_column_blob(statement, i);
            value.bytes.len = (size_t)sqlite3_column_bytes(statement, i);
        }
        db_rows_add(rows, value);
    }
}

static bool query(struct db *db, const char *sql, struct db_args args, struct db_rows *rows,
                  struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    /* SQLite rolls back by itself when the disk is full. What follows must not commit alone. */
    if (self->in_transaction && sqlite3_get_autocommit(self->handle))
        return error_set(err, ERROR_UNAVAILABLE, "%s: an earlier error ended the transaction",
                         sqlite3_db_filename(self->handle, "main"));
    sqlite3_stmt *statement = prepare(self, sql);
    if (statement == NULL)
        return fail(self, err);

    int code = SQLITE_OK;
    int wanted = sqlite3_bind_parameter_count(statement);
    for (int i = 0; i < wanted && (size_t)i < args.count && code == SQLITE_OK; i++)
        code = bind_value(statement, i + 1, &args.values[i]);
    while (code == SQLITE_OK || code == SQLITE_ROW) {
        code = sqlite3_step(statement);
        if (code == SQLITE_ROW && rows != NULL)
            add_row(statement, rows);
    }
    bool ok = code == SQLITE_DONE || fail(self, err);
    self->steps += sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true);
    sqlite3_reset(statement);
    return ok;
}

static bool script(struct db *db, const char *sql, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    return sqlite3_exec(self->handle, sql, NULL, NULL, NULL) == SQLITE_OK || fail(self, err);
}

static bool begin(struct db *db, enum db_mode mode, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    bool syncing = mode == DB_DURABLE;
    if (mode != DB_READ && !self->scratch && syncing != self->syncing) {
        if (!script(db, syncing ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL", err))
            return false;
        self->syncing = syncing;
    }
    if (!db_run(db, mode == DB_READ ? "BEGIN" : "BEGIN IMMEDIATE", DB_NO_ARGS, err))
        return false;
    self->in_transaction = true;
    return true;
}

static bool commit(struct db *db, struct error *err)
{
    if (!db_run(db, "COMMIT", DB_NO_ARGS, err))
        return false;
    ((struct sqlite *)db)->in_transaction = false;
    return true;
}

static void rollback(struct db *db)
{
    struct sqlite *self = (struct sqlite *)db;
    if (!sqlite3_get_autocommit(self->handle))
        sqlite3_exec(self->handle, "ROLLBACK", NULL, NULL, NULL);
    self->in_transaction = false;
}

static void close_connection(struct db *db)
{
    struct sqlite *self = (struct sqlite *)db;
    for (size_t i = 0; i < CACHED_STATEMENTS; i++)
        sqlite3_finalize(self->cache[i].statement);
    sqlite3_close(self->handle);
    free(self);
}

static bool has_log(sqlite3 *handle)
{
    struct stat status;
    return stat(sqlite3_filename_wal(sqlite3_db_filename(handle, "main")), &status) == 0;
}

struct db *sqlite_open(const char *path, bool writable, struct error *err)
{
    static const struct db_engine engine = {
        query, script, begin, commit, rollback, close_connection,
    };
    struct sqlite *self = or_no_memory(calloc(1, sizeof *self), err);
    if (self == NULL)
        return NULL;
    self->db = (struct db){ &engine, .local = true };
    int flags = SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    if (sqlite3_open_v2(path, &self->handle, flags, NULL) != SQLITE_OK) {
        int code = sqlite3_system_errno(self->handle);
        error_format(err, ERROR_UNAVAILABLE, "cannot open %s: %s", path,
                     code != 0 ? strerror(code) : sqlite3_errmsg(self->handle));
        close_connection(&self->db);
        return NULL;
    }
    sqlite3_busy_timeout(self->handle, BUSY_WAIT_MS);
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log(self->handle), NULL);
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    /* Plans must not depend on bound values, or each binding prepares the statement again. */
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    return &self->db;
}

/* Runs after each commit. Overlapping readers can keep a log from ever starting over, so a long one
 * waits for them. A backup outlasts any wait, and must not slow every commit. */
static int checkpoint(void *context, sqlite3 *handle, const char *name, int pages)
{
    struct sqlite *self = context;
    if (pages < CHECKPOINT_PAGES) {
        self->next_forced_checkpoint = 0;
    } else if (pages >= self->next_forced_checkpoint) {
        sqlite3_busy_timeout(handle, CHECKPOINT_WAIT_MS);
        int code = sqlite3_wal_checkpoint_v2(handle, name, SQLITE_CHECKPOINT_RESTART, NULL, NULL);
        sqlite3_busy_timeout(handle, BUSY_WAIT_MS);
        self->next_forced_checkpoint = code == SQLITE_OK ? 0 : pages + CHECKPOINT_PAGES / 8;
    }
    return SQLITE_OK;
}

bool sqlite_make_writer(struct db *db, bool scratch, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    self->scratch = scratch;
    self->syncing = true;
    char settings[256];
    sqlite3_snprintf(sizeof settings, settings,
                     "PRAGMA page_size = %d; PRAGMA synchronous = %s; PRAGMA journal_mode = WAL;"
                     "PRAGMA journal_size_limit = %d; PRAGMA cache_size = -4096;"
                     "PRAGMA secure_delete = ON",
                     PAGE_BYTES, scratch ? "OFF" : "FULL", SQLITE_WAL_CAP / 4 * 3);
    if (!script(db, settings, err))
        return false;
    sqlite3_wal_hook(self->handle, checkpoint, self);
    sqlite3_db_config(self->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return true;
}

bool sqlite_empty_log(struct db *db, bool *emptied, struct error *err)
{
    struct sqlite *self = (struct sqlite *)db;
    sqlite3_busy_timeout(self->handle, CHECKPOINT_WAIT_MS);
    int code =
        sqlite3_wal_checkpoint_v2(self->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    *emptied = code == SQLITE_OK;
    bool ok = *emptied || code == SQLITE_BUSY || fail(self, err);
    sqlite3_busy_timeout(self->handle, BUSY_WAIT_MS);
    return ok;
}

sqlite3 *sqlite_handle(struct db *db)
{
    return ((struct sqlite *)db)->handle;
}

int64_t sqlite_steps(const struct db *db)
{
    return ((const struct sqlite *)db)->steps;
}
