#include "daemon/core/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 256 /* in one lane */

const char *const lane_names[LANE_COUNT] = { "scan",   "delivery", "feedback",   "admin",
                                             "reload", "sign_in",  "attachments" };

static const struct {
    size_t threads, queued;
} limits[LANE_COUNT] = {
    [LANE_SCAN] = { .queued = 2048 }, [LANE_DELIVERY] = { 8, 2048 }, [LANE_FEEDBACK] = { 32, 512 },
    [LANE_ADMIN] = { 4, 64 },         [LANE_RELOAD] = { 1, 1 },      [LANE_SIGN_IN] = { 32, 64 },
    [LANE_ATTACHMENTS] = { 4, 64 },
};

STAILQ_HEAD(queue, job);

struct pool {
    struct workers *workers;
    pthread_cond_t wake;
    struct queue waiting;
    struct lane_load load;
    size_t thread_count, max_threads;
    pthread_t threads[MAX_THREADS];
};

struct workers {
    pthread_mutex_t lock; /* guards the pools' queues and loads, `finished` and `draining` */
    struct pool pools[LANE_COUNT];
    struct queue finished;
    bool draining;
    struct event *finished_event;
    size_t unfinished;
};

/* NULL when it is time to end. */
static struct job *take_job(struct pool *pool)
{
    struct workers *workers = pool->workers;
    pthread_mutex_lock(&workers->lock);
    while (STAILQ_EMPTY(&pool->waiting) && !workers->draining)
        pthread_cond_wait(&pool->wake, &workers->lock);
    struct job *job = STAILQ_FIRST(&pool->waiting);
    if (job != NULL) {
        STAILQ_REMOVE_HEAD(&pool->waiting, link);
        pool->load.queued--;
        pool->load.running++;
    }
    pthread_mutex_unlock(&workers->lock);
    return job;
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct workers *workers = pool->workers;
    pthread_setname_np(pthread_self(), lane_names[pool - workers->pools]);
    for (struct job *job; (job = take_job(pool)) != NULL;) {
        job->run(job->context);
        pthread_mutex_lock(&workers->lock);
        pool->load.running--;
        bool loop_knows = !STAILQ_EMPTY(&workers->finished);
        STAILQ_INSERT_TAIL(&workers->finished, job, link);
        pthread_mutex_unlock(&workers->lock);
        if (!loop_knows)
            event_active(workers->finished_event, 0, 0);
    }
    return NULL;
}

static void call_finished(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    struct workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    struct job *next = STAILQ_FIRST(&workers->finished);
    STAILQ_INIT(&workers->finished);
    pthread_mutex_unlock(&workers->lock);
    while (next != NULL) {
        struct job *job = next;
        next = STAILQ_NEXT(job, link);
        workers->unfinished--;
        job->done(job->context);
    }
}

struct workers *workers_new(struct event_base *base, size_t scan_threads, struct error *err)
{
    struct workers *workers = calloc(1, sizeof *workers);
    if (workers == NULL ||
        (workers->finished_event = event_new(base, -1, 0, call_finished, workers)) == NULL) {
        free(workers);
        error_no_memory(err);
        return NULL;
    }
    pthread_mutex_init(&workers->lock, NULL);
    STAILQ_INIT(&workers->finished);
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        struct pool *pool = &workers->pools[lane];
        *pool = (struct pool){ workers, PTHREAD_COND_INITIALIZER,
                               STAILQ_HEAD_INITIALIZER(pool->waiting),
                               .max_threads = limits[lane].threads };
    }
    workers->pools[LANE_SCAN].max_threads = scan_threads < MAX_THREADS ? scan_threads : MAX_THREADS;
    return workers;
}

/* Threads start when they are first needed, so a quiet site pays for few. */
static bool make_room(struct pool *pool, enum lane lane, struct error *err)
{
    if (pool->workers->draining)
        return error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
    if (pool->load.queued >= limits[lane].queued)
        return error_set(err, ERROR_UNAVAILABLE, "overloaded: the %s queue is full",
                         lane_names[lane]);
    if (pool->load.queued + pool->load.running < pool->thread_count ||
        pool->thread_count == pool->max_threads)
        return true;
    int failure = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
    if (failure == 0)
        pool->thread_count++;
    return pool->thread_count > 0 ||
           error_set(err, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
}

bool workers_submit(struct workers *workers, enum lane lane, struct job *job, struct error *err)
{
    struct pool *pool = &workers->pools[lane];
    pthread_mutex_lock(&workers->lock);
    bool ok = make_room(pool, lane, err);
    if (ok) {
        STAILQ_INSERT_TAIL(&pool->waiting, job, link);
        pool->load.queued++;
        workers->unfinished++;
    } else {
        pool->load.refused++;
    }
    pthread_mutex_unlock(&workers->lock);
    if (ok)
        pthread_cond_signal(&pool->wake);
    return ok;
}

struct lane_load workers_load(struct workers *workers, enum lane lane)
{
    pthread_mutex_lock(&workers->lock);
    struct lane_load load = workers->pools[lane].load;
    pthread_mutex_unlock(&workers->lock);
    return load;
}

bool workers_busy(const struct workers *workers)
{
    return workers->unfinished > 0;
}

void workers_drain(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->draining = true;
    pthread_mutex_unlock(&workers->lock);
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        struct pool *pool = &workers->pools[lane];
        pthread_cond_broadcast(&pool->wake);
        while (pool->thread_count > 0)
            pthread_join(pool->threads[--pool->thread_count], NULL);
    }
    call_finished(-1, 0, workers);
}

void workers_free(struct workers *workers)
{
    if (workers == NULL)
        return;
    workers_drain(workers);
    event_free(workers->finished_event);
    free(workers);
}
