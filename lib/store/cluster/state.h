/* What the files of this folder share: one connection to PostgreSQL, beside the local file. */
#ifndef STORE_CLUSTER_STATE_H
#define STORE_CLUSTER_STATE_H
#include "store/sql/db.h"

struct cluster {
    struct db *db, *local;
    const char *path; /* of the local file */
    int64_t identity; /* as in struct store */
    const struct schema *schema;
    char *conninfo, *name; /* no name until cluster_join() */
    bool writing;          /* within a ledger transaction */
    bool behind;           /* the shared ledger may have more */
    bool unsent;           /* the outbox may have scans */
    int64_t start, reported;
    double next_poll, next_report;
};

/* Held to the end of the transaction. Whoever needs both takes the ledger's first. */
enum cluster_lock {
    LOCK_LEDGER = 1,
    LOCK_HISTORY
};

static inline bool cluster_lock(struct db *db, enum cluster_lock lock, struct error *err)
{
    const int64_t chaf = INT64_C(0x63686166) << 32;
    return db_run(db, "SELECT pg_advisory_xact_lock(?1)", DB_ARGS(db_int(chaf | lock)), err);
}

/* The table of nodes that follow the shared ledger, and how far. A node is one run of a
 * daemon, and takes the place of its folder's last. If that is still running, because the folder
 * was cloned, it registers again when it reports. Registering needs the ledger's lock. */
bool nodes_register(struct cluster *cluster, struct error *err);
bool nodes_report(struct cluster *cluster, struct error *err);
bool nodes_leave(struct cluster *cluster, struct error *err);

/* Rows of name, last entry, entries lacking and time last seen. */
bool nodes_select(struct db *db, struct db_rows *rows, struct error *err);

/* The shared history. Scans are written locally, listed in the outbox, and sent from there. These
 * do what they can, and leave the rest for later. Trimming adds to *trimmed. */
void outbox_send(struct cluster *cluster);
void outbox_trim_history(struct cluster *cluster, int64_t before, int64_t max_bytes,
                         struct trimmed *trimmed);
void outbox_trim_future(struct cluster *cluster, int64_t now, int64_t keep, bool *more);

/* Lists the scans again that the database has lost since they were sent. */
bool outbox_refill(struct cluster *cluster, struct error *err);
#endif
