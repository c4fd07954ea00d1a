#include "daemon/core/workers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 256 /* in one lane */

const char *const lane_names[LANE_COUNT] = { "scan",     "delivery", "feedback", "admin",
                                             "revision", "reload",   "sign_in",  "attachments" };

static const struct {
    size_t threads;
    size_t queued;  /* jobs of one owner */
    size_t of_user; /* threads that one user may hold, where jobs are long; 0 for no limit */
} limits[LANE_COUNT] = {
    [LANE_SCAN] = { .queued = 2048 },  [LANE_DELIVERY] = { 8, 2048, 0 },
    [LANE_FEEDBACK] = { 32, 512, 0 },  [LANE_ADMIN] = { 4, 64, 2 },
    [LANE_RELOAD] = { 1, 1, 0 },       [LANE_SIGN_IN] = { 32, 64, 0 },
    [LANE_ATTACHMENTS] = { 4, 64, 0 }, [LANE_REVISION] = { 128, 512, 2 },
};

STAILQ_HEAD(queue, job);

/* One owner's jobs in one lane. */
struct share {
    TAILQ_ENTRY(share) link;
    uint64_t owner;
    struct queue waiting;
    size_t queued, running;
};

struct pool {
    struct workers *workers;
    pthread_cond_t wake;
    struct share site;
    TAILQ_HEAD(, share) users; /* that have jobs, the one whose turn is next first */
    bool site_went_last;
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

/* Users leave one thread to the site, unless the lane has no more. */
static struct share *next_user(const struct pool *pool)
{
    size_t of_user = limits[pool - pool->workers->pools].of_user;
    if (pool->max_threads > 1 && pool->load.running - pool->site.running >= pool->max_threads - 1)
        return NULL;
    struct share *share = TAILQ_FIRST(&pool->users);
    while (share != NULL && (share->queued == 0 || (of_user != 0 && share->running >= of_user)))
        share = TAILQ_NEXT(share, link);
    return share;
}

/* NULL if no job may start now. */
static struct share *take_turn(struct pool *pool)
{
    struct share *user = next_user(pool);
    if (pool->site.queued > 0 && (user == NULL || !pool->site_went_last)) {
        pool->site_went_last = true;
        return &pool->site;
    }
    if (user != NULL) {
        pool->site_went_last = false;
        TAILQ_REMOVE(&pool->users, user, link);
        TAILQ_INSERT_TAIL(&pool->users, user, link);
    }
    return user;
}

/* NULL when it is time to end. Jobs that must still wait are left to the threads that run. */
static struct job *take_job(struct pool *pool, struct share **share)
{
    struct workers *workers = pool->workers;
    struct job *job = NULL;
    pthread_mutex_lock(&workers->lock);
    while ((*share = take_turn(pool)) == NULL && !workers->draining)
        pthread_cond_wait(&pool->wake, &workers->lock);
    if (*share != NULL) {
        job = STAILQ_FIRST(&(*share)->waiting);
        STAILQ_REMOVE_HEAD(&(*share)->waiting, link);
        (*share)->queued--;
        (*share)->running++;
        pool->load.queued--;
        pool->load.running++;
    }
    pthread_mutex_unlock(&workers->lock);
    return job;
}

static void end_job(struct pool *pool, struct share *share)
{
    pool->load.running--;
    if (--share->running == 0 && share->queued == 0 && share != &pool->site) {
        TAILQ_REMOVE(&pool->users, share, link);
        free(share);
    }
}

static void *work(void *context)
{
    struct pool *pool = context;
    struct workers *workers = pool->workers;
    struct share *share;
    pthread_setname_np(pthread_self(), lane_names[pool - workers->pools]);
    for (struct job *job; (job = take_job(pool, &share)) != NULL;) {
        job->run(job->context);
        pthread_mutex_lock(&workers->lock);
        end_job(pool, share);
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
                               .site.waiting = STAILQ_HEAD_INITIALIZER(pool->site.waiting),
                               .users = TAILQ_HEAD_INITIALIZER(pool->users),
                               .max_threads = limits[lane].threads };
    }
    workers->pools[LANE_SCAN].max_threads = scan_threads < MAX_THREADS ? scan_threads : MAX_THREADS;
    return workers;
}

/* Threads start when they are first needed, so a quiet site pays for few. */
static bool has_thread(struct pool *pool, struct error *err)
{
    if (pool->workers->draining)
        return error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
    if (pool->load.queued + pool->load.running < pool->thread_count ||
        pool->thread_count == pool->max_threads)
        return true;
    int failure = pthread_create(&pool->threads[pool->thread_count], NULL, work, pool);
    if (failure == 0)
        pool->thread_count++;
    return pool->thread_count > 0 ||
           error_set(err, ERROR_UNAVAILABLE, "cannot start a thread: %s", strerror(failure));
}

/* Adds it if there is none. NULL without memory. */
static struct share *share_of(struct pool *pool, uint64_t owner)
{
    if (owner == JOB_OF_SITE)
        return &pool->site;
    struct share *share = TAILQ_FIRST(&pool->users);
    while (share != NULL && share->owner != owner)
        share = TAILQ_NEXT(share, link);
    if (share == NULL && (share = malloc(sizeof *share)) != NULL) {
        *share =
            (struct share){ .owner = owner, .waiting = STAILQ_HEAD_INITIALIZER(share->waiting) };
        TAILQ_INSERT_TAIL(&pool->users, share, link);
    }
    return share;
}

bool workers_submit(struct workers *workers, enum lane lane, struct job *job, struct error *err)
{
    struct pool *pool = &workers->pools[lane];
    pthread_mutex_lock(&workers->lock);
    struct share *share =
        has_thread(pool, err) ? or_no_memory(share_of(pool, job->owner), err) : NULL;
    bool ok = share != NULL && (share->queued < limits[lane].queued ||
                                error_set(err, ERROR_UNAVAILABLE,
                                          "overloaded: the %s queue is full", lane_names[lane]));
    if (ok) {
        STAILQ_INSERT_TAIL(&share->waiting, job, link);
        share->queued++;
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
