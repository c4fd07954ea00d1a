#include "store/shared.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/when.h"
#include "store/entries.h"
#include "store/postgres.h"
#include "store/schema.h"

#define POLL_SECONDS 0.5
#define LOCK_CLASS (INT64_C(0x63686166) << 32) /* "chaf" */

bool shared_open(struct store *store, const char *conninfo, const char *name, struct error *err)
{
    struct shared *shared = store->shared = calloc(1, sizeof *shared);
    if (shared == NULL || (shared->conninfo = strdup(conninfo)) == NULL ||
        (name != NULL && (shared->name = strdup(name)) == NULL))
        return error_no_memory(err);
    shared->db = postgres_new(conninfo, err);
    return shared->db != NULL;
}

void shared_close(struct store *store)
{
    if (store->shared == NULL)
        return;
    db_close(store->shared->db);
    free(store->shared->conninfo);
    free(store->shared->name);
    free(store->shared);
    store->shared = NULL;
}

bool shared_lock(struct db *db, enum shared_lock lock, struct error *err)
{
    return db_run(db, "SELECT pg_advisory_xact_lock(?1)", DB_ARGS(db_int(LOCK_CLASS | lock)), err);
}

static bool read_format(struct db *db, int64_t *version, struct error *err)
{
    if (!db_number(db,
                   "SELECT count(*) FROM pg_class"
                   " WHERE relname = 'facts' AND pg_table_is_visible(oid)",
                   DB_NO_ARGS, version, err) ||
        (*version > 0 && !fact_get(db, FACT_FORMAT, version, err)))
        return false;
    return *version <= schema_shared.version ||
           error_set(err, ERROR_CONFLICT,
                     "the PostgreSQL database has format %" PRId64 ", from a newer chaffd; this"
                     " one reads formats up to %" PRId64,
                     *version, schema_shared.version);
}

/* Under any other encoding, one subject that it cannot hold would block a node's outbox. */
static bool check_encoding(struct db *db, struct error *err)
{
    int64_t fits;
    if (!db_number(db, "SELECT 1 WHERE getdatabaseencoding() IN ('UTF8', 'SQL_ASCII')", DB_NO_ARGS,
                   &fits, err))
        return false;
    return fits != 0 ||
           error_set(err, ERROR_CONFLICT, "the PostgreSQL database must have the encoding UTF8");
}

bool shared_make_tables(struct db *db, struct error *err)
{
    int64_t version;
    return check_encoding(db, err) && shared_lock(db, SHARED_LEDGER, err) &&
           read_format(db, &version, err) &&
           (version == schema_shared.version ||
            (schema_run_steps(db, &schema_shared, version, err) &&
             fact_set(db, FACT_FORMAT, schema_shared.version, err)));
}

bool shared_stamp(struct db *db, int64_t seq, int64_t stamp, struct error *err)
{
    return db_run(db, "INSERT INTO commits VALUES (?1, ?2)", DB_ARGS(db_int(seq), db_int(stamp)),
                  err) &&
           db_run(db, "NOTIFY " POSTGRES_CHANNEL, DB_NO_ARGS, err);
}

/* The end of a ledger. */
struct tip {
    int64_t seq, stamp;
};

static bool read_tip(struct db *db, const char *sql, struct db_args args, struct tip *tip,
                     struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok = db_select(db, sql, args, &rows, err);
    *tip = (struct tip){ 0 };
    if (rows.count > 0)
        *tip = (struct tip){ db_row(&rows, 0)[0].number, db_row(&rows, 0)[1].number };
    db_rows_free(&rows);
    return ok;
}

static bool refuse_copy(struct store *store, int64_t shared_head, struct error *err)
{
    int64_t follows;
    if (!fact_get(store->local, FACT_FOLLOWS, &follows, err))
        return false;
    if (shared_head == 0)
        return error_set(err, ERROR_CONFLICT,
                         "%s has a ledger, but the PostgreSQL database has none: copy it there with"
                         " chaffctl migrate",
                         store->path);
    return error_set(err, ERROR_CONFLICT,
                     "%s is not a copy of the ledger in PostgreSQL, %s. To follow that ledger,"
                     " start with an empty state folder; to keep this one, copy it to an empty"
                     " database with chaffctl migrate",
                     store->path,
                     follows ? "which is another site's or was restored to an earlier point"
                             : "since it was written without it");
}

/* Refuses a local ledger that is not a copy. Sets *behind if the shared one has more. */
static bool compare_ledgers(struct store *store, bool *behind, struct error *err)
{
    struct tip local, shared;
    if (!read_tip(store->local,
                  "SELECT max(seq), (SELECT value FROM facts WHERE name = ?1) FROM ledger",
                  DB_ARGS(db_text(FACT_STAMP)), &local, err) ||
        !read_tip(store->shared->db,
                  "SELECT max(seq), (SELECT stamp FROM commits WHERE seq = ?1) FROM commits",
                  DB_ARGS(db_int(local.seq)), &shared, err))
        return false;
    if (local.seq > 0 && (shared.stamp == 0 || shared.stamp != local.stamp))
        return refuse_copy(store, shared.seq, err);
    *behind = shared.seq > local.seq;
    return true;
}

bool shared_catch_up(struct store *store, struct error *err)
{
    struct db *db = store->shared->db;
    bool behind = false;
    int64_t stamp;
    if (!compare_ledgers(store, &behind, err))
        return false;
    if (!behind)
        return true;
    bool ok = db_number(db, "SELECT stamp FROM commits ORDER BY seq DESC LIMIT 1", DB_NO_ARGS,
                        &stamp, err) &&
              db_begin(store->local, DB_WRITE, err) && entries_copy(db, store->local, err) &&
              fact_set(store->local, FACT_STAMP, stamp, err);
    return db_end(store->local, ok, err);
}

static bool greet(struct store *store, struct error *err)
{
    struct shared *shared = store->shared;
    int64_t version;
    if (shared->name == NULL)
        return read_format(shared->db, &version, err) &&
               compare_ledgers(store, &shared->behind, err);
    shared->unsent = true;
    shared->next_poll = shared->next_report = 0;
    bool ok = db_begin(shared->db, DB_DURABLE, err) && shared_make_tables(shared->db, err) &&
              compare_ledgers(store, &shared->behind, err) && nodes_register(store, err) &&
              db_run(shared->db, "LISTEN " POSTGRES_CHANNEL, DB_NO_ARGS, err);
    return db_end(shared->db, ok, err) && fact_set(store->local, FACT_FOLLOWS, 1, err);
}

static bool reach(struct store *store, bool patient, struct error *err)
{
    struct shared *shared = store->shared;
    /* A new connection would not hold the transaction, so within one a lost one stays lost. */
    if (shared->writing || postgres_poll(shared->db, &shared->behind))
        return true;
    if (!postgres_connect(shared->db, patient, err))
        return false;
    if (greet(store, err))
        return true;
    postgres_abandon(shared->db, err);
    return false;
}

/* Once a node runs, a refused ledger is an outage: clients should keep their feedback and retry. */
static bool as_outage(struct store *store, struct error *err)
{
    if (err->kind == ERROR_CONFLICT) {
        err->kind = ERROR_UNAVAILABLE;
        if (postgres_poll(store->shared->db, &store->shared->behind))
            postgres_abandon(store->shared->db, err);
    }
    return false;
}

struct db *shared_db(struct store *store, struct error *err)
{
    return reach(store, true, err) || as_outage(store, err) ? store->shared->db : NULL;
}

static bool follow(struct store *store, struct error *err)
{
    struct shared *shared = store->shared;
    double now = when_monotonic();
    bool due = now >= shared->next_poll;
    if (due || shared->behind) {
        bool ok = db_begin(shared->db, DB_READ, err) && shared_catch_up(store, err);
        if (!db_end(shared->db, ok, err))
            return false;
        shared->behind = false;
    }
    if (due)
        shared->next_poll = now + POLL_SECONDS;
    if (shared->unsent)
        shared_send_history(store);
    return !due || nodes_report(store, err);
}

bool ledger_follow(struct store *store, struct error *err)
{
    return store->shared == NULL || (reach(store, false, err) && follow(store, err)) ||
           as_outage(store, err);
}

bool shared_join(struct store *store, const char *conninfo, const char *name, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    if (!shared_open(store, conninfo, name != NULL && name[0] != '\0' ? name : host, err))
        return false;
    return (reach(store, true, err) && follow(store, err)) || err->kind == ERROR_UNAVAILABLE;
}

bool shared_begin(struct store *store, struct error *err)
{
    struct db *db = shared_db(store, err);
    if (db == NULL)
        return false;
    store->shared->writing = true;
    return (db_begin(db, DB_DURABLE, err) && shared_lock(db, SHARED_LEDGER, err) &&
            shared_catch_up(store, err) &&
            entries_head(store->local, &store->shared->start, err)) ||
           as_outage(store, err);
}

bool shared_append(struct store *store, const struct entry *entry, struct error *err)
{
    struct db *db = store->shared->db;
    if (entry->kind != ENTRY_EDIT)
        return entries_add(db, entry, err);
    return shared_lock(db, SHARED_HISTORY, err) && entries_add(db, entry, err) &&
           db_script(db, POSTGRES_ALLOW_PAUSES, err);
}

bool shared_commit(struct store *store, struct error *err)
{
    struct shared *shared = store->shared;
    int64_t stamp = store_random();
    bool ok = store->head == shared->start || (fact_set(store->local, FACT_STAMP, stamp, err) &&
                                               shared_stamp(shared->db, store->head, stamp, err));
    shared->writing = false;
    return db_end(shared->db, ok, err);
}

void shared_rollback(struct store *store)
{
    store->shared->writing = false;
    db_rollback(store->shared->db);
}
