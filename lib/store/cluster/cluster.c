#include "store/cluster/cluster.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "store/cluster/commits.h"
#include "store/cluster/postgres.h"
#include "store/cluster/rejoin.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"

#define POLL_SECONDS 0.5
#define START_SECONDS 1.0 /* that a node which can scan from its copy waits for the database */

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

/* Sets cluster->behind if the shared ledger has more. */
static bool compare_ledgers(struct cluster *cluster, bool *is_copy, struct error *err)
{
    struct db_rows rows = { 0 };
    struct commit last;
    int64_t head;
    bool ok = entries_head(cluster->local, &head, err) &&
              commits_last(cluster->local, head, &last, err) &&
              db_select(cluster->db,
                        "SELECT max(seq), (SELECT stamp FROM commits WHERE seq = ?1) FROM commits",
                        DB_ARGS(db_int(head)), &rows, err);
    if (ok) {
        const struct db_value *shared = db_row(&rows, 0);
        *is_copy = last.seq == head && shared[1].number == last.stamp;
        cluster->behind = shared[0].number > head;
    }
    db_rows_free(&rows);
    return ok;
}

static bool check_copy(struct cluster *cluster, struct error *err)
{
    bool is_copy;
    return compare_ledgers(cluster, &is_copy, err) &&
           (is_copy || error_set(err, ERROR_CONFLICT,
                                 "PostgreSQL lacks entries of %s. If it has lost them, chaffd sends"
                                 " them when it connects",
                                 cluster->path));
}

bool cluster_catch_up(struct cluster *cluster, struct error *err)
{
    if (!check_copy(cluster, err))
        return false;
    if (!cluster->behind)
        return true;
    bool ok =
        db_begin(cluster->local, DB_WRITE, err) && commits_copy(cluster->db, cluster->local, err);
    return db_end(cluster->local, ok, err);
}

/* A folder that has followed a ledger scans on as in an outage. For any other, the set-up is wrong.
 */
static bool refuse_ledger(struct cluster *cluster, struct error *err)
{
    int64_t follows, shared_head;
    if (!fact_get(cluster->local, FACT_FOLLOWS, &follows, err) ||
        !entries_head(cluster->db, &shared_head, err))
        return false;
    enum error_kind kind = follows ? ERROR_UNAVAILABLE : ERROR_CONFLICT;
    if (shared_head == 0)
        return error_set(err, kind,
                         "%s has a ledger, but the PostgreSQL database has none: copy it there with"
                         " chaffctl migrate",
                         cluster->path);
    return error_set(err, kind,
                     "%s is not a copy of the ledger in PostgreSQL, %s. To follow that ledger,"
                     " start with an empty state folder; to keep this one, copy it to an empty"
                     " database with chaffctl migrate",
                     cluster->path,
                     follows ? "and has no commit in common with it"
                             : "since it was written without it");
}

/* For a local ledger that is not a copy. Only what was once committed there is sent again. */
static bool find_common(struct cluster *cluster, int64_t *common, int64_t *head, struct error *err)
{
    struct commit last;
    return entries_head(cluster->local, head, err) &&
           commits_last(cluster->local, *head, &last, err) &&
           commits_last_common(cluster->local, cluster->db, common, err) &&
           ((*common != 0 && last.seq == *head) || refuse_ledger(cluster, err));
}

static bool set_up_writer(struct cluster *cluster, struct error *err)
{
    struct db *db = cluster->db;
    bool is_copy = true, forked = false;
    int64_t common = 0, head = 0;
    cluster->unsent = true;
    cluster->next_poll = cluster->next_report = 0;
    bool ok = db_begin(db, DB_DURABLE, err) && cluster_make_tables(cluster, err) &&
              compare_ledgers(cluster, &is_copy, err) &&
              (is_copy || (find_common(cluster, &common, &head, err) &&
                           rejoin_send(cluster, common, &forked, err))) &&
              nodes_register(cluster, err) &&
              db_run(db, "LISTEN " POSTGRES_CHANNEL, DB_NO_ARGS, err);
    if (!db_end(db, ok, err) || (forked && !rejoin_rewind(cluster, common, err)))
        return false;
    if (!is_copy)
        log_event(LOG_LEVEL_WARNING, "rejoined", "lost=%lld after=%lld renumbered=%d",
                  (long long)(head - common), (long long)common, forked);
    return outbox_refill(cluster, err) && fact_set(cluster->local, FACT_FOLLOWS, 1, err);
}

static bool set_up_reader(struct cluster *cluster, struct error *err)
{
    return read_format(cluster, &(int64_t){ 0 }, err) && check_copy(cluster, err);
}

static bool ensure_connected(struct cluster *cluster, double patience, struct error *err)
{
    /* A new connection would not hold the transaction, so within one a lost one stays lost. */
    if (cluster->writing || postgres_poll(cluster->db, &cluster->behind))
        return true;
    if (!postgres_connect(cluster->db, patience, err))
        return false;
    if (cluster->name != NULL ? set_up_writer(cluster, err) : set_up_reader(cluster, err))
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
    return ensure_connected(cluster, POSTGRES_WAIT, err) || as_outage(cluster, err) ? cluster->db
                                                                                    : NULL;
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
    return (ensure_connected(cluster, 0, err) && follow(cluster, err)) || as_outage(cluster, err);
}

bool cluster_join(struct cluster *cluster, const char *name, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    cluster->name = strdup(name != NULL && name[0] != '\0' ? name : host);
    if (cluster->name == NULL)
        return error_no_memory(err);
    int64_t follows;
    if (!fact_get(cluster->local, FACT_FOLLOWS, &follows, err))
        return false;
    return (ensure_connected(cluster, follows ? START_SECONDS : POSTGRES_WAIT_FOR_ALL, err) &&
            follow(cluster, err)) ||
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
    const struct commit commit = commit_new(head, 0);
    bool ok = head == cluster->start ||
              (commits_add(cluster->local, commit, err) && commits_add(cluster->db, commit, err));
    cluster->writing = false;
    return db_end(cluster->db, ok, err);
}

void cluster_rollback(struct cluster *cluster)
{
    cluster->writing = false;
    db_rollback(cluster->db);
}
