#include "filter/core/read_ahead.h"

#include <pthread.h>

/* One thread fills a batch while the other empties one, so they meet only between batches. */
#define BATCHES 4
#define BATCH_ENTRIES 16

struct read_entry {
    struct entry entry;
    struct buf text; /* its user, a NUL, and its data unless that became the sample */
    struct sample *sample;
    struct features features;
    struct tokenized message;
};

struct read_batch {
    struct read_entry entries[BATCH_ENTRIES];
    size_t count;
};

struct read_queue {
    const struct read_ahead *job;
    struct worker_context *worker; /* the reading thread's, as are `ok` and `err` until it ends */
    bool ok;
    struct error err;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t filled, emptied; /* batches so far */
    bool ended, abandoned;
    struct read_batch batches[BATCHES];
};

/* Returns whether more is wanted, once there is room for it. */
static bool hand_over(struct read_queue *queue, bool last)
{
    pthread_mutex_lock(&queue->lock);
    queue->filled += !queue->abandoned;
    queue->ended = last;
    pthread_cond_signal(&queue->changed);
    while (!last && !queue->abandoned && queue->filled - queue->emptied == BATCHES)
        pthread_cond_wait(&queue->changed, &queue->lock);
    bool go_on = !queue->abandoned;
    pthread_mutex_unlock(&queue->lock);
    return go_on;
}

/* The features are copied, or each place in the queue would grow to the longest message's size.
 * Whoever takes a damaged sample meets the same failure, and deals with it. */
static struct sample *unpack(struct worker_context *worker, const struct entry *entry,
                             struct features *features)
{
    struct sample *sample =
        worker_unpack(worker, entry->data, &worker->features, &(struct error){ 0 });
    if (sample == NULL || features_copy(features, &worker->features))
        return sample;
    sample_free(sample);
    return NULL;
}

static bool read_one(void *context, const struct entry *entry)
{
    struct read_queue *queue = context;
    if (!queue->job->wants(queue->job->context, entry))
        return true;
    struct read_batch *batch = &queue->batches[queue->filled % BATCHES];
    struct read_entry *read = &batch->entries[batch->count++];
    size_t user_size = strlen(entry->user) + 1;
    sample_free(read->sample);
    features_free(&read->features);
    bool has_sample = entry->kind == ENTRY_FEEDBACK && entry->label != LABEL_NONE;
    read->sample = has_sample ? unpack(queue->worker, entry, &read->features) : NULL;
    read->message = (struct tokenized){ read->sample, .score.features = &read->features };
    if (read->sample != NULL)
        tokenized_outline(&read->message);
    buf_clear(&read->text);
    buf_add(&read->text, entry->user, user_size);
    if (read->sample == NULL)
        buf_add(&read->text, entry->data.data, entry->data.len);
    if (read->text.failed) {
        batch->count--;
        return queue->ok = error_no_memory(&queue->err);
    }
    read->entry = *entry;
    read->entry.data = buf_span(&read->text);
    read->entry.user = span_take(&read->entry.data, user_size).data;
    return batch->count < BATCH_ENTRIES || hand_over(queue, false);
}

static void *read_all(void *context)
{
    struct read_queue *queue = context;
    struct store *store = worker_store(queue->worker, &queue->err);
    if (store == NULL || !ledger_read(store, &queue->job->query, read_one, queue, &queue->err))
        queue->ok = false;
    hand_over(queue, true);
    return NULL;
}

static bool take_batch(const struct read_ahead *job, struct read_batch *batch, struct error *err)
{
    for (struct read_entry *read = batch->entries; read < batch->entries + batch->count; read++)
        if (!job->take(job->context, &read->entry, read->sample != NULL ? &read->message : NULL,
                       err))
            return false;
    batch->count = 0;
    return true;
}

static bool take_all(struct read_queue *queue, struct error *err)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->abandoned && (queue->emptied < queue->filled || !queue->ended)) {
        if (queue->emptied == queue->filled) {
            pthread_cond_wait(&queue->changed, &queue->lock);
            continue;
        }
        pthread_mutex_unlock(&queue->lock);
        bool ok = take_batch(queue->job, &queue->batches[queue->emptied % BATCHES], err);
        pthread_mutex_lock(&queue->lock);
        queue->emptied++;
        queue->abandoned = !ok;
        pthread_cond_signal(&queue->changed);
    }
    bool ok = !queue->abandoned;
    pthread_mutex_unlock(&queue->lock);
    return ok;
}

static void free_queue(struct read_queue *queue)
{
    for (struct read_batch *batch = queue->batches; batch < queue->batches + BATCHES; batch++)
        for (struct read_entry *read = batch->entries; read < batch->entries + BATCH_ENTRIES;
             read++) {
            buf_free(&read->text);
            sample_free(read->sample);
            features_free(&read->features);
        }
    worker_put(queue->worker);
    free(queue);
}

bool read_ahead_run(struct worker_pool *workers, const struct read_ahead *job, struct error *err)
{
    struct read_queue *queue = malloc(sizeof *queue);
    if (queue == NULL)
        return error_no_memory(err);
    *queue = (struct read_queue){ job, worker_take(workers, err), .ok = true,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER };
    pthread_t reader;
    bool ok = queue->worker != NULL && (pthread_create(&reader, NULL, read_all, queue) == 0 ||
                                        error_set(err, ERROR_UNAVAILABLE, "cannot start a thread"));
    if (ok) {
        ok = take_all(queue, err);
        pthread_join(reader, NULL);
    }
    if (ok && !queue->ok) {
        *err = queue->err;
        ok = false;
    }
    free_queue(queue);
    return ok;
}
