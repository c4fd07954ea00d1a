#include "store/sql/db.h"

#include <string.h>

struct digest db_to_digest(const struct db_value *value)
{
    struct digest digest = { 0 };
    if (value->bytes.len == sizeof digest.bytes)
        memcpy(digest.bytes, value->bytes.data, sizeof digest.bytes);
    return digest;
}

const struct db_value *db_row(const struct db_rows *rows, size_t index)
{
    return rows->values.items + index * rows->columns;
}

void db_rows_free(struct db_rows *rows)
{
    array_free(&rows->values);
    buf_free(&rows->bytes);
    rows->count = 0;
}

void db_rows_clear(struct db_rows *rows)
{
    rows->count = rows->values.count = 0;
    rows->values.failed = false;
    buf_clear(&rows->bytes);
}

void db_rows_add(struct db_rows *rows, struct db_value value)
{
    array_add(&rows->values, value);
    if (value.bytes.len > 0) {
        buf_add(&rows->bytes, value.bytes.data, value.bytes.len);
        buf_add_char(&rows->bytes, '\0');
    }
}

/* The bytes move while a result grows, so the values get their addresses last. */
static void point_at_bytes(struct db_rows *rows)
{
    struct db_value *values = rows->values.items;
    size_t total = rows->values.count;
    size_t offset = 0;
    for (size_t i = 0; i < total; i++) {
        size_t len = values[i].bytes.len;
        values[i].bytes.data = len > 0 ? rows->bytes.data + offset : "";
        offset += len > 0 ? len + 1 : 0;
    }
    rows->count = total > 0 ? total / rows->columns : 0;
}

bool db_select(struct db *db, const char *sql, struct db_args args, struct db_rows *rows,
               struct error *err)
{
    db_rows_clear(rows);
    if (!db->engine->query(db, sql, args, rows, err))
        return false;
    if (rows->values.failed || rows->bytes.failed)
        return error_no_memory(err);
    point_at_bytes(rows);
    return true;
}

bool db_number(struct db *db, const char *sql, struct db_args args, int64_t *number,
               struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, sql, args, &rows, err);
    *number = rows.count > 0 ? db_row(&rows, 0)->number : 0;
    db_rows_free(&rows);
    return ok;
}

bool db_run(struct db *db, const char *sql, struct db_args args, struct error *err)
{
    return db->engine->query(db, sql, args, NULL, err);
}

bool db_script(struct db *db, const char *sql, struct error *err)
{
    return db->engine->script(db, sql, err);
}

bool db_begin(struct db *db, enum db_mode mode, struct error *err)
{
    return db->engine->begin(db, mode, err);
}

bool db_end(struct db *db, bool ok, struct error *err)
{
    if (ok && db->engine->commit(db, err))
        return true;
    db_rollback(db);
    return false;
}

bool db_upgrade(struct db *db, const struct schema *schema, int64_t version, struct error *err)
{
    for (; version < schema->version; version++) {
        if (!db_script(db, schema->steps[version], err))
            return false;
    }
    return true;
}

void db_rollback(struct db *db)
{
    if (db != NULL)
        db->engine->rollback(db);
}

void db_close(struct db *db)
{
    if (db != NULL)
        db->engine->close(db);
}
