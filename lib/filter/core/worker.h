/* Worker contexts: what a thread needs to read the store and tokenize. They are costly to make, so
 * a pool keeps some between calls. A thread may hold several. */
#ifndef FILTER_CORE_WORKER_H
#define FILTER_CORE_WORKER_H
#include "learn/apply.h"

struct worker_context {
    struct tokenizer *tokenizer;
    struct sample_codec *codec;
    struct features features;
    struct earlier_messages earlier;
    struct features *starters; /* of each starter example, during a replay; otherwise NULL */
    struct worker_pool *pool;
    struct store *store; /* private: see worker_store() */
};

/* The writing connection must outlast the pool. NULL without memory. */
struct worker_pool *worker_pool_new(struct store *writer, uint64_t feature_key);
void worker_pool_free(struct worker_pool *pool);

struct worker_context *worker_take(struct worker_pool *pool, struct error *err);

/* One that reads on the writing connection, and so sees into its open transaction. */
struct worker_context *worker_take_for_writer(struct worker_pool *pool, struct error *err);

/* NULL is allowed. */
void worker_put(struct worker_context *worker);

/* Its connection, which is opened on first use. Not while a lock that scans need is held. */
struct store *worker_store(struct worker_context *worker, struct error *err);

/* The sample, for the caller to free, with its features. NULL if it is damaged, or with
 * ERROR_UNAVAILABLE without memory. */
struct sample *worker_unpack(struct worker_context *worker, struct span packed,
                             struct features *features, struct error *err);
#endif
