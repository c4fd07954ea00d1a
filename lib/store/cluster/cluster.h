/* A node's side of a ledger and history in PostgreSQL.
 *
 * Writers take turns under one lock, and number entries from the last that they see, so entries
 * commit in order and a follower skips none. A local ledger is a copy of the shared one exactly if
 * its last commit is found there (commits.h). If it is not, the writer sends what the database has
 * lost when it next connects (rejoin.h). */
#ifndef STORE_CLUSTER_CLUSTER_H
#define STORE_CLUSTER_CLUSTER_H
#include "store/cluster/state.h"

/* Does not connect yet. The schema, `local` and `path` must outlast it. */
struct cluster *cluster_new(const char *conninfo, const struct schema *schema, struct db *local,
                            const char *path, int64_t identity, struct error *err);
void cluster_free(struct cluster *cluster);

/* For the writer: connects as a node, and catches up. A server that is down is no error. One with
 * another ledger is, unless the folder has followed one before. The name is by default the host's.
 */
bool cluster_join(struct cluster *cluster, const char *name, struct error *err);

/* As ledger_follow(). */
bool cluster_follow(struct cluster *cluster, struct error *err);

/* The connection, made and checked if need be; NULL with ERROR_UNAVAILABLE. */
struct db *cluster_db(struct cluster *cluster, struct error *err);

/* Makes or upgrades the tables, in the caller's transaction. */
bool cluster_make_tables(struct cluster *cluster, struct error *err);

/* Copies the entries that the local ledger lacks, or refuses it with ERROR_CONFLICT. The shared
 * ledger must hold still: under its lock, or in a reading transaction. */
bool cluster_catch_up(struct cluster *cluster, struct error *err);

/* The shared half of a ledger transaction. The local half lies within it. */
bool cluster_begin(struct cluster *cluster, struct error *err);
bool cluster_append(struct cluster *cluster, const struct entry *entry, struct error *err);
bool cluster_commit(struct cluster *cluster, int64_t head, struct error *err);
void cluster_rollback(struct cluster *cluster);

/* Moves a site between the engines. Each way is one transaction at its destination. */
bool migrate_to_postgres(struct cluster *cluster, struct error *err);
bool migrate_to_sqlite(struct cluster *cluster, struct error *err);
#endif
