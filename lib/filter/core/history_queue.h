/* Scans on their way to the store. They are written in batches so that mail never waits for the
 * disk, and can be found from the moment they are added. */
#ifndef FILTER_CORE_HISTORY_QUEUE_H
#define FILTER_CORE_HISTORY_QUEUE_H
#include "store/history.h"

#define HISTORY_QUEUE_BYTES (32 << 20) /* past it, new scans go unrecorded and are counted */

struct history_queue;

/* NULL without memory. */
struct history_queue *history_queue_new(void);
void history_queue_free(struct history_queue *queue);

/* Copies the record. */
void history_queue_add(struct history_queue *queue, const struct scan_record *record);

/* Oldest first, with the queue locked. A record leaves it only once it is in the store. */
void history_queue_each(struct history_queue *queue, history_fn *each, void *context);

/* After a failure, the records stay queued. Needs the writer's turn. */
bool history_queue_write(struct history_queue *queue, struct store *store, int64_t max_bytes,
                         struct error *err);

/* How many stored scans have had to make room for those written, since the last call. */
size_t history_queue_take_displaced(struct history_queue *queue);

size_t history_queue_length(const struct history_queue *queue);
int64_t history_queue_dropped(const struct history_queue *queue);
#endif
