#include "filter/core/worker.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "filter/core/locks.h"

#define MAX_SPARE 16
#define MAX_SPARE_FEATURES 8192 /* room for more, which one long text has needed, is not kept */

struct worker_pool {
    struct store *writer;
    uint64_t feature_key;
    pthread_mutex_t lock;
    struct worker_context *spare[MAX_SPARE];
    size_t spare_count;
};

struct worker_pool *worker_pool_new(struct store *writer, uint64_t feature_key)
{
    struct worker_pool *pool = malloc(sizeof *pool);
    if (pool != NULL)
        *pool = (struct worker_pool){ writer, feature_key, .lock = PTHREAD_MUTEX_INITIALIZER };
    return pool;
}

static void worker_free(struct worker_context *worker)
{
    if (worker->store != NULL && worker->store != worker->pool->writer)
        store_close(worker->store);
    if (worker->tokenizer != NULL)
        tokenizer_free(worker->tokenizer);
    if (worker->codec != NULL)
        sample_codec_free(worker->codec);
    features_free(&worker->features);
    for (size_t i = 0; i < MAX_EARLIER; i++)
        features_free(&worker->earlier.items[i].features);
    free(worker);
}

void worker_pool_free(struct worker_pool *pool)
{
    while (pool != NULL && pool->spare_count > 0)
        worker_free(pool->spare[--pool->spare_count]);
    free(pool);
}

static struct worker_context *worker_new(struct worker_pool *pool, struct store *store,
                                         struct error *err)
{
    struct worker_context *worker = malloc(sizeof *worker);
    if (worker != NULL) {
        *worker = (struct worker_context){ tokenizer_new(pool->feature_key), sample_codec_new(),
                                           .store = store, .pool = pool };
        if (worker->tokenizer != NULL && worker->codec != NULL)
            return worker;
        worker_free(worker);
    }
    error_no_memory(err);
    return NULL;
}

struct worker_context *worker_take(struct worker_pool *pool, struct error *err)
{
    pthread_mutex_lock(&pool->lock);
    struct worker_context *worker = pool->spare_count > 0 ? pool->spare[--pool->spare_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return worker != NULL ? worker : worker_new(pool, NULL, err);
}

struct worker_context *worker_take_for_writer(struct worker_pool *pool, struct error *err)
{
    return worker_new(pool, pool->writer, err);
}

void worker_put(struct worker_context *worker)
{
    if (worker == NULL)
        return;
    struct worker_pool *pool = worker->pool;
    if (worker->features.run_features.capacity > MAX_SPARE_FEATURES)
        features_free(&worker->features);
    pthread_mutex_lock(&pool->lock);
    bool keep = pool->spare_count < MAX_SPARE && worker->store != pool->writer;
    if (keep)
        pool->spare[pool->spare_count++] = worker;
    pthread_mutex_unlock(&pool->lock);
    if (!keep)
        worker_free(worker);
}

struct store *worker_store(struct worker_context *worker, struct error *err)
{
    assert(!lock_is_held_from(LOCK_ACCOUNTS));
    if (worker->store == NULL)
        worker->store = store_open_reader(worker->pool->writer, err);
    return worker->store;
}

struct sample *worker_unpack(struct worker_context *worker, struct span packed,
                             struct features *features, struct error *err)
{
    struct sample *sample = sample_unpack(worker->codec, packed, err);
    if (sample == NULL || tokenize(worker->tokenizer, sample, features))
        return sample;
    sample_free(sample);
    error_no_memory(err);
    return NULL;
}
