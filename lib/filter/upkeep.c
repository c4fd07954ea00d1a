#include "filter/upkeep.h"

#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/expiry.h"
#include "filter/internal.h"

/* Seconds. A crash loses at most a tick of history, and other nodes lag by about one. */
#define TICK 0.5
#define SHARED_TICK 0.05
#define TRIM_EVERY 0.5
#define TRIM_PAUSE 0.01 /* for feedback, between the slices of a long trim */
#define JOB_TICK 1.0

/* A start replays what the snapshot lacks, at about 5,000 entries a second. Saving holds feedback
 * up, so it waits for a lull, and in a flood takes no more than a tenth of the time. */
#define SNAPSHOT_AFTER_ENTRIES 500
#define SNAPSHOT_LULL 1.0
#define SNAPSHOT_IN_FLOOD 2500
#define SNAPSHOT_REST_FACTOR 10

/* False once the filter is stopping. */
static bool rest(struct filter *filter, double seconds)
{
    double whole, fraction = modf(when_monotonic() + seconds, &whole);
    const struct timespec until = { (time_t)whole, (long)(fraction * 1e9) };
    pthread_mutex_lock(&filter->upkeep.lock);
    if (!filter->stopping)
        pthread_cond_timedwait(&filter->upkeep.stop, &filter->upkeep.lock, &until);
    pthread_mutex_unlock(&filter->upkeep.lock);
    return !filter->stopping;
}

/* These need the writer's turn. */

static void write_history(struct filter *filter)
{
    struct filter_status status;
    struct error err;
    recent_report(&filter->recent, &status);
    if (status.history_queue > 0)
        trouble_note(&filter->trouble, ACTIVITY_HISTORY,
                     recent_flush(&filter->recent, filter->writer.store, &err), &err);
}

/* Returns whether there is more to trim. */
static bool trim_history(struct filter *filter)
{
    pthread_rwlock_rdlock(&filter->rules);
    const struct config_history settings = filter->config.history;
    pthread_rwlock_unlock(&filter->rules);
    struct error err;
    bool more = false;
    bool ok = history_trim(filter->writer.store, filter_now(filter) - settings.keep,
                           settings.max_size, &more, &err);
    return trouble_note(&filter->trouble, ACTIVITY_TRIM, ok, &err) && more;
}

static void follow(struct filter *filter)
{
    struct error err;
    bool ok = ledger_follow(filter->writer.store, &err) && writer_catch_up(filter, &err);
    trouble_note(&filter->trouble, ACTIVITY_FOLLOW, ok, &err);
    if (filter->writer.tutor.failed && !rebuilder_pending(&filter->rebuilder)) {
        log_event(LOG_LEVEL_WARNING, "model_inexact", "error=%s remedy=%s",
                  filter->writer.tutor.error.text, "rebuilding from the ledger");
        rebuilder_redo(&filter->rebuilder);
    }
}

struct snapshot_timer {
    int64_t position;
    double moved_at, not_before;
};

static void snapshot_if_due(struct filter *filter, struct snapshot_timer *timer)
{
    double now = when_monotonic();
    if (filter->writer.position != timer->position)
        timer->moved_at = now;
    timer->position = filter->writer.position;
    int64_t behind = timer->position - filter->writer.snapshot_at;
    int64_t due =
        now - timer->moved_at >= SNAPSHOT_LULL ? SNAPSHOT_AFTER_ENTRIES : SNAPSHOT_IN_FLOOD;
    if ((behind < due && filter->writer.snapshot_at != 0) || now < timer->not_before)
        return;
    struct error err;
    writer_snapshot(filter, &err);
    malloc_trim(0); /* or each worker that took part in an import would keep its megabytes */
    timer->not_before = now + fmax(SNAPSHOT_LULL, SNAPSHOT_REST_FACTOR * (when_monotonic() - now));
}

void filter_flush(struct filter *filter)
{
    struct filter_status status;
    recent_report(&filter->recent, &status);
    if (status.history_queue == 0)
        return;
    writer_enter(&filter->writer);
    write_history(filter);
    writer_leave(&filter->writer);
}

static void *keep(void *context)
{
    struct filter *filter = context;
    struct snapshot_timer timer = { 0 };
    double tick = store_is_shared(filter->writer.store) ? SHARED_TICK : TICK, trim_at = 0;
    for (bool behind = false; rest(filter, behind ? TRIM_PAUSE : tick);) {
        writer_enter(&filter->writer);
        write_history(filter);
        follow(filter);
        if (when_monotonic() >= trim_at) {
            behind = trim_history(filter);
            trim_at = behind ? 0 : when_monotonic() + TRIM_EVERY;
        }
        if (filter->simulation.clock == NULL)
            snapshot_if_due(filter, &timer);
        writer_leave(&filter->writer);
    }
    return NULL;
}

struct job {
    const char *name;
    bool (*run)(struct filter *filter, struct error *err);
    int64_t asked_at;
};

/* Of all the nodes that ask in one interval, one gets to run the job. */
static void run_if_due(struct filter *filter, struct job *job, int64_t interval)
{
    int64_t now = filter_now(filter);
    if (llabs(now - job->asked_at) < (interval < WHEN_HOUR ? interval : WHEN_HOUR))
        return;
    job->asked_at = now;
    struct error err;
    bool claimed = false;
    writer_enter(&filter->writer);
    bool ok = store_claim_job(filter->writer.store, job->name, now, interval, &claimed, &err);
    writer_leave(&filter->writer);
    if ((!ok || (claimed && !job->run(filter, &err))) && !filter->stopping)
        log_event(LOG_LEVEL_WARNING, "job_failed", "job=%s error=%s", job->name, err.text);
}

static bool learn_from_silence(struct filter *filter, struct error *err)
{
    size_t learned;
    return filter_learn_from_silence(filter, &learned, err);
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static void *run_jobs(void *context)
{
    struct filter *filter = context;
    struct job silence = { "silence", learn_from_silence, 0 }, expiry = { "expiry", expiry_run, 0 };
    while (rest(filter, JOB_TICK)) {
        pthread_rwlock_rdlock(&filter->rules);
        const struct config_silence settings = filter->config.silence;
        pthread_rwlock_unlock(&filter->rules);
        /* Hourly and daily, unless the periods that they serve are short. */
        run_if_due(filter, &silence, clamp(settings.grace / 4, 1, WHEN_HOUR));
        run_if_due(filter, &expiry, clamp(settings.keep / 4, 1, WHEN_DAY));
    }
    return NULL;
}

bool upkeep_start(struct filter *filter, struct error *err)
{
    struct upkeep *upkeep = &filter->upkeep;
    void *(*const bodies[])(void *) = { keep, run_jobs };
    size_t wanted = filter->simulation.clock == NULL ? COUNT_OF(bodies) : 1;
    for (; upkeep->running < wanted; upkeep->running++)
        if (pthread_create(&upkeep->threads[upkeep->running], NULL, bodies[upkeep->running],
                           filter) != 0)
            return error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
    return true;
}

void upkeep_stop(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->lock);
    pthread_cond_broadcast(&upkeep->stop);
    pthread_mutex_unlock(&upkeep->lock);
    while (upkeep->running > 0)
        pthread_join(upkeep->threads[--upkeep->running], NULL);
}
