/* For a build without libpq: no connection can be made, so only the first function is reached. */
#include "store/cluster/postgres.h"

static bool refuse(struct error *err)
{
    return error_set(err, ERROR_INVALID, "this chaffd was built without PostgreSQL");
}

struct db *postgres_new(const char *conninfo, struct error *err)
{
    (void)conninfo;
    refuse(err);
    return NULL;
}

void postgres_connect_like(struct db *db, struct db *first)
{
    (void)db, (void)first;
}

bool postgres_poll(struct db *db, bool *news)
{
    (void)db;
    *news = false;
    return false;
}

bool postgres_connect(struct db *db, double patience, struct error *err)
{
    (void)db, (void)patience;
    return refuse(err);
}

void postgres_abandon(struct db *db, const struct error *why)
{
    (void)db, (void)why;
}
