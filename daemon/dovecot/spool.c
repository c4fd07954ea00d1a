#include "daemon/dovecot/spool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "daemon/dovecot/drain.h"
#include "daemon/dovecot/file.h"
#include "daemon/dovecot/folder.h"

enum {
    POLL_SECONDS = 1, /* between listings of the folder, unless someone waits */
    AWAIT_SECONDS = 3
};

struct spool {
    struct filter *filter;
    int folder; /* -1 without hook.spool */
    pthread_t thread;
    pthread_mutex_t files; /* held by whoever reads and removes reports */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    uint64_t asked, answered; /* requests to drain it, and how many of them have been met */
    struct spool_stats stats;
    bool stopping;
};

static struct timespec in_seconds(int seconds)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += seconds;
    return time;
}

/* False once the deadline has passed. */
static bool await_change(struct spool *spool, const struct timespec *deadline)
{
    return pthread_cond_timedwait(&spool->changed, &spool->lock, deadline) == 0;
}

static bool count_report(void *context, const struct spool_entry *entry)
{
    struct spool_stats *stats = context;
    if (entry->is_report && (stats->waiting++ == 0 || entry->status.st_mtime < stats->oldest))
        stats->oldest = entry->status.st_mtime;
    return true;
}

static void count_reports(struct spool *spool)
{
    struct spool_stats found = { 0 };
    struct error ignored; /* draining meets and logs it too */
    spool_folder_walk(spool->folder, count_report, &found, &ignored);
    pthread_mutex_lock(&spool->lock);
    found.refused = spool->stats.refused;
    spool->stats = found;
    pthread_mutex_unlock(&spool->lock);
}

/* Logs only the first of a run of failures. */
static struct drain_result drain_some(struct spool *spool, bool *failing)
{
    struct drain_result result;
    struct error err;
    pthread_mutex_lock(&spool->files);
    bool ok = spool_drain(spool->folder, spool->filter, &result, &err);
    pthread_mutex_unlock(&spool->files);
    if (!ok && !*failing)
        log_event(LOG_LEVEL_ERROR, "spool_stalled", "error=%s", err.text);
    *failing = !ok;
    count_reports(spool);
    return result;
}

static void *keep_draining(void *context)
{
    struct spool *spool = context;
    bool failing = false;
    pthread_setname_np(pthread_self(), "spool");
    count_reports(spool);
    pthread_mutex_lock(&spool->lock);
    while (!spool->stopping) {
        uint64_t asked = spool->asked;
        pthread_mutex_unlock(&spool->lock);
        struct drain_result result = drain_some(spool, &failing);
        pthread_mutex_lock(&spool->lock);
        spool->stats.refused += (int64_t)result.refused;
        if (result.more && !failing)
            continue;
        spool->answered = asked;
        pthread_cond_broadcast(&spool->changed);
        struct timespec deadline = in_seconds(POLL_SECONDS);
        while (!spool->stopping && spool->asked == asked && await_change(spool, &deadline)) {
        }
    }
    pthread_mutex_unlock(&spool->lock);
    return NULL;
}

static bool start(struct spool *spool, const char *path, struct error *err)
{
    spool->folder = spool_folder_open(path, err);
    if (spool->folder < 0)
        return false;
    int failure = pthread_create(&spool->thread, NULL, keep_draining, spool);
    if (failure == 0)
        return true;
    close(spool->folder);
    spool->folder = -1;
    return error_set(err, ERROR_UNAVAILABLE, "start the spool's thread: %s", strerror(failure));
}

struct spool *spool_open(struct filter *filter, const struct config *config, struct error *err)
{
    struct spool *spool = or_no_memory(malloc(sizeof *spool), err);
    if (spool == NULL)
        return NULL;
    *spool = (struct spool){ .filter = filter,
                             .folder = -1,
                             .files = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER };
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&spool->changed, &steady);
    pthread_condattr_destroy(&steady);

    if (config->hook.spool[0] != '\0' && !start(spool, config->hook.spool, err)) {
        spool_close(spool);
        return NULL;
    }
    return spool;
}

void spool_close(struct spool *spool)
{
    if (spool == NULL)
        return;
    if (spool->folder >= 0) {
        pthread_mutex_lock(&spool->lock);
        spool->stopping = true;
        pthread_cond_broadcast(&spool->changed);
        pthread_mutex_unlock(&spool->lock);
        pthread_join(spool->thread, NULL);
        close(spool->folder);
    }
    free(spool);
}

static bool find_report(void *context, const struct spool_entry *entry)
{
    *(bool *)context = entry->is_report;
    return !entry->is_report;
}

bool spool_await_older(struct spool *spool, bool from_hook, struct error *err)
{
    bool waiting = false;
    if (spool->folder >= 0 && !spool_folder_walk(spool->folder, find_report, &waiting, err))
        return false;
    if (!waiting)
        return true;

    struct timespec deadline = in_seconds(AWAIT_SECONDS);
    pthread_mutex_lock(&spool->lock);
    uint64_t ticket = ++spool->asked;
    pthread_cond_broadcast(&spool->changed);
    while (!from_hook && spool->answered < ticket && await_change(spool, &deadline)) {
    }
    bool clear = spool->answered >= ticket;
    pthread_mutex_unlock(&spool->lock);
    return clear ||
           error_set(err, ERROR_UNAVAILABLE, "older reports are being learned; try again shortly");
}

struct erasure {
    struct spool *spool;
    const char *user;
    struct error *err;
    bool ok;
};

static bool erase_if_theirs(void *context, const struct spool_entry *entry)
{
    struct erasure *erasure = context;
    const struct spool *spool = erasure->spool;
    char user[USER_SIZE];
    if (!spool_file_user(spool->folder, entry->name, spool->filter, user, erasure->err))
        erasure->ok = erasure->err->kind != ERROR_UNAVAILABLE;
    else if (strcmp(user, erasure->user) == 0)
        erasure->ok = spool_folder_remove(spool->folder, entry->name, erasure->err);
    return erasure->ok;
}

bool spool_erase(struct spool *spool, const char *user, struct error *err)
{
    if (spool->folder < 0)
        return true;
    struct erasure erasure = { .spool = spool, .user = user, .err = err, .ok = true };
    pthread_mutex_lock(&spool->files);
    bool ok = spool_folder_walk(spool->folder, erase_if_theirs, &erasure, err) && erasure.ok &&
              spool_folder_sync(spool->folder, err);
    pthread_mutex_unlock(&spool->files);
    return ok;
}

void spool_last_stats(struct spool *spool, struct spool_stats *stats)
{
    pthread_mutex_lock(&spool->lock);
    *stats = spool->stats;
    pthread_mutex_unlock(&spool->lock);
}

void spool_stats(struct spool *spool, struct spool_stats *stats)
{
    if (spool->folder >= 0)
        count_reports(spool);
    spool_last_stats(spool, stats);
}
