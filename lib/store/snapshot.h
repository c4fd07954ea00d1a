/* The snapshot: the model as of one ledger position, as checksummed pages in the local file. It
 * is derived data, and there is at most one. Both calls are for the writer, outside a
 * transaction. */
#ifndef STORE_SNAPSHOT_H
#define STORE_SNAPSHOT_H
#include <stdio.h>

#include "store/store.h"

typedef bool snapshot_fn(void *context, FILE *stream);

/* Replaces the snapshot with what `write` puts out, wholly or not at all. */
bool snapshot_save(struct store *store, snapshot_fn *write, void *context, struct error *err);

/* `read` sees only bytes that passed their checksum. ERROR_MISSING if there is no snapshot;
 * ERROR_DAMAGED if a page is bad or missing, or `read` returns false. */
bool snapshot_load(struct store *store, snapshot_fn *read, void *context, struct error *err);
#endif
