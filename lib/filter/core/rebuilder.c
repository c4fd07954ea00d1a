#include "filter/core/rebuilder.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "filter/core/locks.h"

#define NICENESS 10 /* scans come first */
#define RETRY_SECONDS 5

struct rebuilder {
    pthread_mutex_t revision, lock;
    pthread_cond_t changed, replay_freed;
    const atomic_bool *stopping;
    rebuild_fn *rebuild; /* set while the thread runs */
    void *context;
    pthread_t thread;
    int64_t wanted, built, failures;
    struct error error; /* of the last failure */
    /* The replay lock goes to threads in the order of their tickets. With a mutex, the rebuilder
     * would take it again before a waiting thread woke, for as long as rebuilds kept coming. */
    uint64_t next_ticket, served_ticket;
};

struct rebuilder *rebuilder_new(const atomic_bool *stopping)
{
    struct rebuilder *rebuilder = malloc(sizeof *rebuilder);
    if (rebuilder != NULL)
        *rebuilder = (struct rebuilder){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER,
                                         PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                         .stopping = stopping };
    return rebuilder;
}

static void set_and_wake(struct rebuilder *rebuilder, int64_t *member, int64_t value)
{
    pthread_mutex_lock(&rebuilder->lock);
    *member = value;
    pthread_cond_broadcast(&rebuilder->changed);
    pthread_mutex_unlock(&rebuilder->lock);
}

void rebuilder_wake(struct rebuilder *rebuilder)
{
    set_and_wake(rebuilder, &(int64_t){ 0 }, 0);
}

void rebuilder_note_wanted(struct rebuilder *rebuilder, int64_t entry)
{
    set_and_wake(rebuilder, &rebuilder->wanted, entry);
}

void rebuilder_note_built(struct rebuilder *rebuilder, int64_t entry)
{
    set_and_wake(rebuilder, &rebuilder->built, entry);
}

bool rebuilder_is_pending(struct rebuilder *rebuilder)
{
    pthread_mutex_lock(&rebuilder->lock);
    bool pending = rebuilder->built < rebuilder->wanted;
    pthread_mutex_unlock(&rebuilder->lock);
    return pending;
}

bool rebuilder_wait(struct rebuilder *rebuilder, struct error *err)
{
    assert(!lock_is_held_from(LOCK_REPLAY));
    pthread_mutex_lock(&rebuilder->lock);
    int64_t wanted = rebuilder->wanted, failures = rebuilder->failures;
    while (rebuilder->built < wanted && rebuilder->failures == failures && !*rebuilder->stopping)
        pthread_cond_wait(&rebuilder->changed, &rebuilder->lock);
    bool ok = rebuilder->built >= wanted ||
              error_set(err, ERROR_UNAVAILABLE,
                        "the model is not rebuilt yet, and will be when chaffd can: %s",
                        *rebuilder->stopping ? "chaffd is stopping" : rebuilder->error.text);
    pthread_mutex_unlock(&rebuilder->lock);
    return ok;
}

void revision_lock(struct rebuilder *rebuilder)
{
    lock_note_taken(LOCK_REVISION);
    pthread_mutex_lock(&rebuilder->revision);
}

bool revision_begin(struct rebuilder *rebuilder, struct error *err)
{
    /* Not under the lock, or no undo could be recorded meanwhile and share the next run. */
    bool ok = rebuilder_wait(rebuilder, err) ||
              error_set(err, err->kind, "nothing was changed: %s", err->text);
    revision_lock(rebuilder);
    return ok;
}

void revision_end(struct rebuilder *rebuilder)
{
    pthread_mutex_unlock(&rebuilder->revision);
    lock_note_released(LOCK_REVISION);
}

void replay_lock(struct rebuilder *rebuilder)
{
    lock_note_taken(LOCK_REPLAY);
    pthread_mutex_lock(&rebuilder->lock);
    uint64_t ticket = rebuilder->next_ticket++;
    while (rebuilder->served_ticket != ticket)
        pthread_cond_wait(&rebuilder->replay_freed, &rebuilder->lock);
    pthread_mutex_unlock(&rebuilder->lock);
}

bool replay_try_lock(struct rebuilder *rebuilder)
{
    pthread_mutex_lock(&rebuilder->lock);
    bool taken = rebuilder->next_ticket == rebuilder->served_ticket;
    rebuilder->next_ticket += taken;
    pthread_mutex_unlock(&rebuilder->lock);
    if (taken)
        lock_note_taken(LOCK_REPLAY);
    return taken;
}

void replay_unlock(struct rebuilder *rebuilder)
{
    pthread_mutex_lock(&rebuilder->lock);
    rebuilder->served_ticket++;
    pthread_cond_broadcast(&rebuilder->replay_freed);
    pthread_mutex_unlock(&rebuilder->lock);
    lock_note_released(LOCK_REPLAY);
}

static void *run(void *context)
{
    struct rebuilder *rebuilder = context;
    pthread_setname_np(pthread_self(), "rebuilder");
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    pthread_mutex_lock(&rebuilder->lock);
    while (!*rebuilder->stopping) {
        if (rebuilder->built >= rebuilder->wanted) {
            pthread_cond_wait(&rebuilder->changed, &rebuilder->lock);
            continue;
        }
        struct error err;
        pthread_mutex_unlock(&rebuilder->lock);
        bool ok = rebuilder->rebuild(rebuilder->context, &err);
        pthread_mutex_lock(&rebuilder->lock);
        if (!ok && !*rebuilder->stopping) {
            const struct timespec retry = { .tv_sec = time(NULL) + RETRY_SECONDS };
            rebuilder->error = err;
            rebuilder->failures++;
            pthread_cond_broadcast(&rebuilder->changed);
            pthread_cond_timedwait(&rebuilder->changed, &rebuilder->lock, &retry);
        }
    }
    pthread_mutex_unlock(&rebuilder->lock);
    return NULL;
}

bool rebuilder_start(struct rebuilder *rebuilder, rebuild_fn *rebuild, void *context,
                     struct error *err)
{
    rebuilder->rebuild = rebuild;
    rebuilder->context = context;
    if (pthread_create(&rebuilder->thread, NULL, run, rebuilder) == 0)
        return true;
    rebuilder->rebuild = NULL;
    return error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
}

void rebuilder_join(struct rebuilder *rebuilder)
{
    if (rebuilder->rebuild != NULL)
        pthread_join(rebuilder->thread, NULL);
}
