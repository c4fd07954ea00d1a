/* A node's side of a ledger and history in PostgreSQL. Private to this folder.
 *
 * Writers take turns under one lock, and number entries from the last that they see, so entries
 * commit in order and a follower skips none. Each commit leaves a random stamp under its last
 * number. A local ledger is a copy of the shared one exactly if its last stamp is found there. */
#ifndef STORE_SHARED_H
#define STORE_SHARED_H
#include "store/handle.h"
#include "store/ledger.h"

struct shared {
    struct db *db;
    char *conninfo, *name; /* no name on a reader */
    bool writing;          /* within a ledger transaction */
    bool behind;           /* the shared ledger may have more */
    bool unsent;           /* the outbox may have scans */
    int64_t start, reported;
    double next_poll, next_report;
};

/* Held to the end of the transaction. Whoever needs both takes the ledger's first. */
enum shared_lock {
    SHARED_LEDGER = 1,
    SHARED_HISTORY
};

/* Of either a reader or the writer. */
bool shared_open(struct store *store, const char *conninfo, const char *name, struct error *err);
void shared_close(struct store *store);

/* Opens, and catches up. A server that is down is no error; one with another ledger is. */
bool shared_join(struct store *store, const char *conninfo, const char *name, struct error *err);

/* The connection, made and checked if need be; NULL with ERROR_UNAVAILABLE. */
struct db *shared_db(struct store *store, struct error *err);

bool shared_lock(struct db *db, enum shared_lock lock, struct error *err);

/* Makes or upgrades the tables, in the caller's transaction. */
bool shared_make_tables(struct db *db, struct error *err);

/* Marks a commit that ends at `seq`, and tells the other nodes. */
bool shared_stamp(struct db *db, int64_t seq, int64_t stamp, struct error *err);

/* Copies the entries that the local ledger lacks, or refuses it with ERROR_CONFLICT. The shared
 * ledger must hold still: under its lock, or in a reading transaction. */
bool shared_catch_up(struct store *store, struct error *err);

/* The shared half of a ledger transaction. The local half lies within it. */
bool shared_begin(struct store *store, struct error *err);
bool shared_append(struct store *store, const struct entry *entry, struct error *err);
bool shared_commit(struct store *store, struct error *err);
void shared_rollback(struct store *store);

/* Both do what they can, and leave the rest for later. Trimming says whether there is more. */
void shared_send_history(struct store *store);
bool shared_trim_history(struct store *store, int64_t before, int64_t max_bytes);

/* The table of nodes. Registering needs the ledger's lock. */
bool nodes_register(struct store *store, struct error *err);
bool nodes_report(struct store *store, struct error *err);
bool nodes_leave(struct store *store, struct error *err);
#endif
