#include "store/sql/facts.h"

#include <sodium.h>

bool fact_get(struct db *db, const char *name, int64_t *value, struct error *err)
{
    return db_number(db, "SELECT value FROM facts WHERE name = ?1", DB_ARGS(db_text(name)), value,
                     err);
}

#define UPSERT_FACT "INSERT INTO facts VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = "

bool fact_set(struct db *db, const char *name, int64_t value, struct error *err)
{
    return db_run(db, UPSERT_FACT "?2", DB_ARGS(db_text(name), db_int(value)), err);
}

bool fact_add(struct db *db, const char *name, int64_t change, struct error *err)
{
    return db_run(db, UPSERT_FACT "facts.value + ?2", DB_ARGS(db_text(name), db_int(change)), err);
}

int64_t fact_random(void)
{
    uint64_t bits;
    randombytes_buf(&bits, sizeof bits);
    return (int64_t)(bits >> 1 | 1);
}
