/* The one writing connection. Threads take turns with it, and whoever has the turn also applies
 * new ledger entries, so that they reach memory in order. */
#ifndef FILTER_WRITER_H
#define FILTER_WRITER_H
#include <pthread.h>

#include "filter/knowledge/knowledge.h"

struct filter;

/* A caller's place in a group commit. */
struct ticket {
    struct ticket *next;
    bool done;
};

struct writer {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool busy;
    size_t waiting; /* for a turn of their own; groups let them go first */
    struct ticket *first, *last;
    size_t queued;

    /* For the holder of the turn. */
    struct store *store;
    struct tutor tutor;
    int64_t position;    /* the last entry that the directory has seen */
    int64_t snapshot_at; /* the position of the saved knowledge */
    bool appended;       /* in the open transaction */
};

void writer_enter(struct writer *writer);
void writer_leave(struct writer *writer);

/* Returns when this ticket has been served. One of the waiting callers takes the turn and serves
 * all of them, in the order of their coming, with one call to `serve`. */
typedef void writer_group_fn(struct filter *filter, struct ticket *first);
void writer_join_group(struct filter *filter, struct ticket *ticket, writer_group_fn *serve);

/* The rest need the turn. */

/* Applies the entries in the store that memory has not seen. */
bool writer_catch_up(struct filter *filter, struct error *err);

/* Follows each entry. A crowded model is thinned in a copy, so that scans need not wait. */
void writer_thin_model(struct filter *filter);

/* Opens a transaction, with memory up to date. */
bool writer_begin(struct filter *filter, struct error *err);
bool writer_append(struct filter *filter, struct entry *entry, struct error *err);

/* Stamps the entry, and takes over its data, which may be NULL for want of memory. */
bool writer_append_json(struct filter *filter, struct entry *entry, json_t *data,
                        struct error *err);

/* Commits if `ok`, else rolls back. The entries are not applied yet. */
bool writer_end(struct filter *filter, bool ok, struct error *err);

/* Saves the knowledge unless it is saved already. */
bool writer_snapshot(struct filter *filter, struct error *err);

/* A whole change, turn included: `append` runs inside the transaction, and on success its entries
 * are durable and applied. */
typedef bool writer_change_fn(struct filter *filter, void *context, struct error *err);
bool writer_change(struct filter *filter, writer_change_fn *append, void *context,
                   struct error *err);
#endif
