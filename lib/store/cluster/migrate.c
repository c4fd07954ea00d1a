#include "store/cluster/cluster.h"

#include "store/cluster/commits.h"
#include "store/sql/entries.h"
#include "store/sql/facts.h"
#include "store/sql/history_table.h"
#include "store/sql/traffic.h"

static bool copy_history(struct db *from, struct db *to, struct error *err)
{
    return history_table_copy(from, to, err) && traffic_copy(from, to, INT64_MIN, err);
}

static bool set_follows(struct db *local, bool follows, struct error *err)
{
    return db_run(local, "DELETE FROM outbox", DB_NO_ARGS, err) &&
           fact_set(local, FACT_FOLLOWS, follows, err);
}

/* What was written without PostgreSQL becomes one commit. That is on disk before PostgreSQL has it,
 * so that a crash in between leaves a true copy. */
static bool stamp_ledger(struct db *local, struct error *err)
{
    struct commit last;
    int64_t head;
    bool ok = db_begin(local, DB_DURABLE, err) && entries_head(local, &head, err) &&
              commits_last(local, head, &last, err) &&
              (last.seq == head || commits_add(local, commit_new(head, 0), err));
    return db_end(local, ok, err);
}

static bool check_ledger(struct cluster *cluster, bool wanted, struct error *err)
{
    int64_t head;
    if (!cluster_make_tables(cluster, err) || !entries_head(cluster->db, &head, err))
        return false;
    return (head > 0) == wanted ||
           error_set(err, ERROR_CONFLICT, "the PostgreSQL database %s",
                     wanted ? "holds no ledger" : "already holds a ledger; name an empty one");
}

bool migrate_to_postgres(struct cluster *cluster, struct error *err)
{
    struct db *local = cluster->local, *shared = cluster->db;
    bool ok = db_begin(shared, DB_DURABLE, err) && check_ledger(cluster, false, err) &&
              cluster_lock(shared, LOCK_HISTORY, err) && stamp_ledger(local, err) &&
              commits_copy(local, shared, err) && copy_history(local, shared, err);
    if (!db_end(shared, ok, err))
        return false;
    ok = db_begin(local, DB_DURABLE, err) && set_follows(local, true, err);
    return db_end(local, ok, err);
}

bool migrate_to_sqlite(struct cluster *cluster, struct error *err)
{
    struct db *local = cluster->local, *shared = cluster->db;
    bool ok = db_begin(shared, DB_DURABLE, err) && check_ledger(cluster, true, err);
    if (!db_end(shared, ok, err))
        return false;
    ok = db_begin(shared, DB_READ, err) && cluster_catch_up(cluster, err) &&
         db_begin(local, DB_DURABLE, err) && copy_history(shared, local, err) &&
         set_follows(local, false, err);
    if (!db_end(local, ok, err))
        return false;
    /* The move is complete; a node that cannot sign off drops from the list by itself. */
    struct error ignored;
    db_rollback(shared);
    nodes_leave(cluster, &ignored);
    return true;
}
