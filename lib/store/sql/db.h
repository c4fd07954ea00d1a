/* One SQL connection, to either engine, so that one text of a query serves both. Parameters are
 * written ?1, ?2 and so on. Results are copied out whole, so no statement stays open; a query that
 * can have many rows needs a LIMIT. */
#ifndef STORE_SQL_DB_H
#define STORE_SQL_DB_H
#include <stdint.h>

#include "base/array.h"
#include "base/buf.h"
#include "base/error.h"
#include "store/sql/records.h"

#define DB_MAX_ARGS 17
#define DB_SLICE 128 /* rows that a long read takes at a time */

enum db_type {
    DB_TYPE_INT,
    DB_TYPE_TEXT,
    DB_TYPE_BLOB
};

/* In a result, a NUL follows the bytes, and SQL's NULL reads as 0 and as no bytes. */
struct db_value {
    enum db_type type;
    int64_t number;
    struct span bytes;
};

struct db_args {
    const struct db_value *values;
    size_t count;
};

#define DB_ARGS(...)                                                                               \
    ((struct db_args){ (const struct db_value[]){ __VA_ARGS__ },                                   \
                       sizeof((const struct db_value[]){ __VA_ARGS__ }) /                          \
                           sizeof(struct db_value) })
#define DB_NO_ARGS ((struct db_args){ 0 })

static inline struct db_value db_int(int64_t number)
{
    return (struct db_value){ .type = DB_TYPE_INT, .number = number };
}

static inline struct db_value db_text(const char *text)
{
    return (struct db_value){ .type = DB_TYPE_TEXT, .bytes = span_of(text) };
}

static inline struct db_value db_blob(struct span bytes)
{
    return (struct db_value){ .type = DB_TYPE_BLOB, .bytes = bytes };
}

static inline struct db_value db_digest(const struct digest *digest)
{
    return db_blob((struct span){ (const char *)digest->bytes, sizeof digest->bytes });
}

/* Zeroes for a value of another length. */
struct digest db_to_digest(const struct db_value *value);

/* Start from { 0 }. Each query replaces the contents. */
struct db_rows {
    size_t count, columns;
    ARRAY_OF(struct db_value) values;
    struct buf bytes;
};

const struct db_value *db_row(const struct db_rows *rows, size_t index);
void db_rows_free(struct db_rows *rows);

enum db_mode {
    DB_READ,    /* sees one state throughout */
    DB_WRITE,   /* a power cut may lose it */
    DB_DURABLE, /* on disk when the commit returns */
};

struct db {
    const struct db_engine *engine;
    bool local; /* it has the tables that only a node's own file has */
};

struct db_engine {
    bool (*query)(struct db *db, const char *sql, struct db_args args, struct db_rows *rows,
                  struct error *err);
    bool (*script)(struct db *db, const char *sql, struct error *err);
    bool (*begin)(struct db *db, enum db_mode mode, struct error *err);
    bool (*commit)(struct db *db, struct error *err);
    void (*rollback)(struct db *db);
    void (*close)(struct db *db);
};

/* For engines, which build a result value by value. */
void db_rows_clear(struct db_rows *rows);
void db_rows_add(struct db_rows *rows, struct db_value value);

bool db_select(struct db *db, const char *sql, struct db_args args, struct db_rows *rows,
               struct error *err);

/* The first value of the result; 0 if there is none. */
bool db_number(struct db *db, const char *sql, struct db_args args, int64_t *number,
               struct error *err);

/* Within a transaction, a failure may show only at a later call. */
bool db_run(struct db *db, const char *sql, struct db_args args, struct error *err);

/* Several statements without parameters. */
bool db_script(struct db *db, const char *sql, struct error *err);

bool db_begin(struct db *db, enum db_mode mode, struct error *err);

/* Commits if `ok`, and otherwise rolls back and leaves err alone. True if it committed. */
bool db_end(struct db *db, bool ok, struct error *err);

/* steps[n] leads from version n to version n + 1; version 0 is an empty database. */
struct schema {
    const char *const *steps;
    int64_t version;
};

/* Runs the steps after `version`, in the caller's transaction. */
bool db_upgrade(struct db *db, const struct schema *schema, int64_t version, struct error *err);

/* Both allow NULL. A rollback outside a transaction does nothing. */
void db_rollback(struct db *db);
void db_close(struct db *db);
#endif
