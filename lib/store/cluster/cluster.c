#include "store/cluster/cluster.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/when.h"
#include "store/cluster/postgres.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"

#define POLL_SECONDS 0.5

struct cluster *cluster_new(const char *conninfo, const struct schema *schema, struct db *local,
                            const char *path, int64_t identity, struct error *err)
{
    struct cluster *cluster = or_no_memory(malloc(sizeof *cluster), err);
    if (cluster == NULL)
        return NULL;
    *cluster = (struct cluster){ .local = local,
                                 .path = path,
                                 .identity = identity,
                                 .schema = schema,
                                 .conninfo = strdup(conninfo) };
    if ((cluster->conninfo != NULL || error_no_memory(err)) &&
        (cluster->db = postgres_new(conninfo, err)) != NULL)
        return cluster;
    cluster_free(cluster);
    return NULL;
}

void cluster_free(struct cluster *cluster)
{
    if (cluster == NULL)
        return;
    db_close(cluster->db);
    free(cluster->conninfo);
    free(cluster->name);
    free(cluster);
}

static bool read_format(struct cluster *cluster, int64_t *version, struct error *err)
{
    if (!db_number(cluster->db,
                   "SELECT count(*) FROM pg_class"
                   " WHERE relname = 'facts' AND pg_table_is_visible(oid)",
                   DB_NO_ARGS, version, err) ||
        (*version > 0 && !fact_get(cluster->db, FACT_FORMAT, version, err)))
        return false;
    return *version <= cluster->schema->version ||
           error_set(err, ERROR_CONFLICT,
                     "the PostgreSQL database has format %" PRId64 ", from a newer chaffd; this"
                     " one reads formats up to %" PRId64,
                     *version, cluster->schema->version);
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

bool cluster_make_tables(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    int64_t version;
    return check_encoding(db, err) && cluster_lock(db, LOCK_LEDGER, err) &&
           read_format(cluster, &version, err) &&
           (version == cluster->schema->version ||
            (db_upgrade(db, cluster->schema, version, err) &&
             fact_set(db, FACT_FORMAT, cluster->schema->version, err)));
}

bool cluster_stamp(struct db *db, int64_t seq, int64_t stamp, struct error *err)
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

static bool refuse_copy(struct cluster *cluster, int64_t shared_head, struct error *err)
{
    int64_t follows;
    if (!fact_get(cluster->local, FACT_FOLLOWS, &follows, err))
        return false;
    if (shared_head == 0)
        return error_set(err, ERROR_CONFLICT,
                         "%s has a ledger, but the PostgreSQL database has none: copy it there with"
                         " chaffctl migrate",
                         cluster->path);
    return error_set(err, ERROR_CONFLICT,
                     "%s is not a copy of the ledger in PostgreSQL, %s. To follow that ledger,"
                     " start with an empty state folder; to keep this one, copy it to an empty"
                     " database with chaffctl migrate",
                     cluster->path,
                     follows ? "which is another site's or was restored to an earlier point"
                             : "since it was written without it");
}

/* Refuses a local ledger that is not a copy. Sets *behind if the shared one has more. */
static bool compare_ledgers(struct cluster *cluster, bool *behind, struct error *err)
{
    struct tip local, shared;
    if (!read_tip(cluster->local,
                  "SELECT max(seq), (SELECT value FROM facts WHERE name = ?1) FROM ledger",
                  DB_ARGS(db_text(FACT_STAMP)), &local, err) ||
        !read_tip(cluster->db,
                  "SELECT max(seq), (SELECT stamp FROM commits WHERE seq = ?1) FROM commits",
                  DB_ARGS(db_int(local.seq)), &shared, err))
        return false;
    if (local.seq > 0 && (shared.stamp == 0 || shared.stamp != local.stamp))
        return refuse_copy(cluster, shared.seq, err);
    *behind = shared.seq > local.seq;
    return true;
}

bool cluster_catch_up(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    bool behind = false;
    int64_t stamp;
    if (!compare_ledgers(cluster, &behind, err))
        return false;
    if (!behind)
        return true;
    bool ok = db_number(db, "SELECT stamp FROM commits ORDER BY seq DESC LIMIT 1", DB_NO_ARGS,
                        &stamp, err) &&
              db_begin(cluster->local, DB_WRITE, err) && entries_copy(db, cluster->local, err) &&
              fact_set(cluster->local, FACT_STAMP, stamp, err);
    return db_end(cluster->local, ok, err);
}

/* Checks a new connection. The writer also makes the tables and registers its node. */
static bool set_up(struct cluster *cluster, struct error *err)
{
    int64_t version;
    if (cluster->name == NULL)
        return read_format(cluster, &version, err) &&
               compare_ledgers(cluster, &cluster->behind, err);
    cluster->unsent = true;
    cluster->next_poll = cluster->next_report = 0;
    bool ok = db_begin(cluster->db, DB_DURABLE, err) && cluster_make_tables(cluster, err) &&
              compare_ledgers(cluster, &cluster->behind, err) && nodes_register(cluster, err) &&
              db_run(cluster->db, "LISTEN " POSTGRES_CHANNEL, DB_NO_ARGS, err);
    return db_end(cluster->db, ok, err) && fact_set(cluster->local, FACT_FOLLOWS, 1, err);
}

static bool ensure_connected(struct cluster *cluster, bool wait, struct error *err)
{
    /* A new connection would not hold the transaction, so within one a lost one stays lost. */
    if (cluster->writing || postgres_poll(cluster->db, &cluster->behind))
        return true;
    if (!postgres_connect(cluster->db, wait, err))
        return false;
    if (set_up(cluster, err))
        return true;
    postgres_abandon(cluster->db, err);
    return false;
}

/* Once a node runs, a refused ledger is an outage: clients should keep their feedback and retry. */
static bool as_outage(struct cluster *cluster, struct error *err)
{
    if (err->kind == ERROR_CONFLICT) {
        err->kind = ERROR_UNAVAILABLE;
        if (postgres_poll(cluster->db, &cluster->behind))
            postgres_abandon(cluster->db, err);
    }
    return false;
}

struct db *cluster_db(struct cluster *cluster, struct error *err)
{
    return ensure_connected(cluster, true, err) || as_outage(cluster, err) ? cluster->db : NULL;
}

static bool follow(struct cluster *cluster, struct error *err)
{
    double now = when_monotonic();
    bool due = now >= cluster->next_poll;
    if (due || cluster->behind) {
        bool ok = db_begin(cluster->db, DB_READ, err) && cluster_catch_up(cluster, err);
        if (!db_end(cluster->db, ok, err))
            return false;
        cluster->behind = false;
    }
    if (due)
        cluster->next_poll = now + POLL_SECONDS;
    if (cluster->unsent)
        outbox_send(cluster);
    return !due || nodes_report(cluster, err);
}

bool cluster_follow(struct cluster *cluster, struct error *err)
{
    return (ensure_connected(cluster, false, err) && follow(cluster, err)) ||
           as_outage(cluster, err);
}

bool cluster_join(struct cluster *cluster, const char *name, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    cluster->name = strdup(name != NULL && name[0] != '\0' ? name : host);
    if (cluster->name == NULL)
        return error_no_memory(err);
    return (ensure_connected(cluster, true, err) && follow(cluster, err)) ||
           err->kind == ERROR_UNAVAILABLE;
}

bool cluster_begin(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster_db(cluster, err);
    if (db == NULL)
        return false;
    cluster->writing = true;
    return (db_begin(db, DB_DURABLE, err) && cluster_lock(db, LOCK_LEDGER, err) &&
            cluster_catch_up(cluster, err) && entries_head(cluster->local, &cluster->start, err)) ||
           as_outage(cluster, err);
}

bool cluster_append(struct cluster *cluster, const struct entry *entry, struct error *err)
{
    struct db *db = cluster->db;
    if (entry->kind != ENTRY_EDIT)
        return entries_add(db, entry, err);
    return cluster_lock(db, LOCK_HISTORY, err) && entries_add(db, entry, err) &&
           db_script(db, POSTGRES_ALLOW_PAUSES, err);
}

bool cluster_commit(struct cluster *cluster, int64_t head, struct error *err)
{
    int64_t stamp = fact_random();
    bool ok = head == cluster->start || (fact_set(cluster->local, FACT_STAMP, stamp, err) &&
                                         cluster_stamp(cluster->db, head, stamp, err));
    cluster->writing = false;
    return db_end(cluster->db, ok, err);
}

void cluster_rollback(struct cluster *cluster)
{
    cluster->writing = false;
    db_rollback(cluster->db);
}
