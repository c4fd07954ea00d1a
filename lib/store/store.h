/* The state on disk: ledger, history and snapshot. All SQL lives in this folder.
 *
 * One connection writes, and belongs to one thread at a time. Any number of others read, each on
 * one thread at a time. With PostgreSQL, that holds the shared ledger and history, and the local
 * file is a copy that follows it; reading the ledger never touches the network. A failing disk or
 * database gives ERROR_UNAVAILABLE, and later calls work again once it does. */
#ifndef STORE_STORE_H
#define STORE_STORE_H
#include <stdint.h>

#include "base/error.h"
#include "base/map.h"
#include "store/sql/records.h"

struct store;

struct store_options {
    const char *folder;   /* made, private, if it is missing */
    const char *postgres; /* a connection string; NULL or empty for none */
    const char *node;     /* its name among those that share; by default the host's */
    bool scratch;         /* nobody will miss the data: skip syncing */
};

/* Takes the folder's lock, and creates or migrates chaffd.db. A damaged or newer database, or a
 * folder in use, is refused and left untouched. PostgreSQL may be down. */
struct store *store_open(const struct store_options *options, struct error *err);

/* A reading connection; callable on any thread. Close it before the writer. */
struct store *store_open_reader(const struct store *writer, struct error *err);

void store_close(struct store *store);

bool store_is_shared(const struct store *store);

/* Sets *claimed if no node has run this periodic job in the last `interval` seconds, and notes
 * that this one now does. Writer only, outside a transaction. */
bool store_claim_job(struct store *store, const char *job, int64_t now, int64_t interval,
                     bool *claimed, struct error *err);

/* Tokens, by id, that a restore wants revoked. It cannot append to the ledger itself, which may be
 * a copy of a shared one. */
bool store_add_due_revocation(struct store *store, int64_t token, struct error *err);
bool store_clear_due_revocations(struct store *store, struct error *err);

/* Makes *tokens a map whose keys are those ids. Free it even after a failure. */
bool store_due_revocations(struct store *store, struct map *tokens, struct error *err);

/* A time of day that is kept from one run to the next; 0 if none was saved. Writer only. */
bool store_save_time(struct store *store, int64_t time, struct error *err);
bool store_saved_time(struct store *store, int64_t *time, struct error *err);

struct store_usage {
    int64_t database_bytes; /* with the pages that are so far only in the log */
    int64_t wal_bytes, history_bytes, free_disk_bytes;
    struct largest in_history, in_ledger; /* the second as by ledger_usage() */
};

bool store_usage(struct store *store, struct store_usage *usage, struct error *err);

struct store_node {
    const char *name;
    int64_t position, lag; /* the last entry that it has, and how many it lacks */
    int64_t seen;
};

typedef void store_node_fn(void *context, const struct store_node *node);

/* The nodes that share the ledger; none without PostgreSQL. */
bool store_nodes(struct store *store, store_node_fn *each, void *context, struct error *err);
#endif
