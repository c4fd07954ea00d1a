/* Snapshots: the learned state as of one ledger position each. They are derived data.
 *
 * Each is a file beside the database, so that writing or deleting one holds up no commit and a
 * backup carries none. A table lists them with their checksums, which ties them to this very
 * ledger: a file that it does not list is never read. One thread at a time may use these calls. */
#ifndef STORE_SNAPSHOT_H
#define STORE_SNAPSHOT_H
#include <stdio.h>

#include "store/store.h"

#define MAX_SNAPSHOTS 3

struct snapshot {
    int64_t id, checksum;                            /* the store's own */
    int64_t position, steps, rebuilt_at, revised_at; /* as in struct learned_counts */
};

/* The highest position comes first. */
struct snapshots {
    struct snapshot items[MAX_SNAPSHOTS];
    size_t count;
};

/* On any connection. */
bool snapshot_list(struct store *store, struct snapshots *list, struct error *err);

typedef bool snapshot_fn(void *context, FILE *stream);

/* These three do not use the connection. The first makes a new file, and the second makes it
 * durable, which takes longer. After a failure there is no file. */
bool snapshot_write(const struct store *store, struct snapshot *snapshot, snapshot_fn *write,
                    void *context, struct error *err);
bool snapshot_seal(const struct store *store, struct snapshot *snapshot, struct error *err);

/* `read` sees only bytes that passed the checksum. ERROR_MISSING if the file is gone, as after a
 * restore; ERROR_DAMAGED if it has changed, or `read` returns false. */
bool snapshot_load(const struct store *store, const struct snapshot *snapshot, snapshot_fn *read,
                   void *context, struct error *err);

/* Replaces the list. On the writer, outside a transaction. */
bool snapshot_set_list(struct store *store, const struct snapshots *list, struct error *err);

/* Deletes the files of all other snapshots. It does not use the connection. */
bool snapshot_sweep(const struct store *store, const struct snapshots *kept, struct error *err);
#endif
