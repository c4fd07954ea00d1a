#include "filter/core/history_queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/array.h"

#define WRITE_BATCH 1000

struct queued {
    struct scan_record *record;
    size_t bytes;
};

struct history_queue {
    pthread_mutex_t lock;
    ARRAY_OF(struct queued) scans;
    size_t bytes;
    _Atomic int64_t length, dropped, displaced;
};

struct history_queue *history_queue_new(void)
{
    struct history_queue *queue = malloc(sizeof *queue);
    if (queue != NULL)
        *queue = (struct history_queue){ .lock = PTHREAD_MUTEX_INITIALIZER };
    return queue;
}

void history_queue_add(struct history_queue *queue, const struct scan_record *record)
{
    struct queued queued;
    queued.record = scan_record_copy(record, &queued.bytes);
    pthread_mutex_lock(&queue->lock);
    queue->scans.failed = false;
    if (queued.record != NULL && queue->bytes + queued.bytes <= HISTORY_QUEUE_BYTES &&
        array_add(&queue->scans, queued)) {
        queue->length++;
        queue->bytes += queued.bytes;
    } else {
        queue->dropped++;
        free(queued.record);
    }
    pthread_mutex_unlock(&queue->lock);
}

static void drop_first(struct history_queue *queue, size_t count)
{
    pthread_mutex_lock(&queue->lock);
    struct queued *scans = queue->scans.items;
    for (size_t i = 0; i < count; i++) {
        queue->bytes -= scans[i].bytes;
        free(scans[i].record);
    }
    queue->scans.count -= count;
    queue->length = (int64_t)queue->scans.count;
    if (count > 0)
        memmove(scans, scans + count, queue->scans.count * sizeof *scans);
    pthread_mutex_unlock(&queue->lock);
}

bool history_queue_write(struct history_queue *queue, struct store *store, int64_t max_bytes,
                         struct error *err)
{
    const struct scan_record *records[WRITE_BATCH];
    size_t count;
    do {
        pthread_mutex_lock(&queue->lock);
        for (count = 0; count < queue->scans.count && count < WRITE_BATCH; count++)
            records[count] = queue->scans.items[count].record;
        pthread_mutex_unlock(&queue->lock);
        struct trimmed trimmed = { 0 };
        if (count > 0 && !history_write(store, records, count, max_bytes, &trimmed, err))
            return false;
        queue->displaced += (int64_t)trimmed.early;
        drop_first(queue, count);
    } while (count == WRITE_BATCH);
    return true;
}

void history_queue_each(struct history_queue *queue, history_fn *each, void *context)
{
    pthread_mutex_lock(&queue->lock);
    for (size_t i = 0; i < queue->scans.count && each(context, queue->scans.items[i].record); i++)
        continue;
    pthread_mutex_unlock(&queue->lock);
}

size_t history_queue_length(const struct history_queue *queue)
{
    return (size_t)queue->length;
}

int64_t history_queue_dropped(const struct history_queue *queue)
{
    return queue->dropped;
}

size_t history_queue_take_displaced(struct history_queue *queue)
{
    return (size_t)atomic_exchange(&queue->displaced, 0);
}

void history_queue_free(struct history_queue *queue)
{
    if (queue == NULL)
        return;
    drop_first(queue, queue->scans.count);
    array_free(&queue->scans);
    free(queue);
}
