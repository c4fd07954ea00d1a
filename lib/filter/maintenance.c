#include "filter/maintenance.h"

#include <math.h>
#include <pthread.h>
#include <time.h>

#include "base/heap.h"
#include "base/log.h"
#include "base/when.h"
#include "filter/contacts.h"
#include "filter/core/snapshots.h"
#include "filter/expiry.h"
#include "filter/inference.h"
#include "filter/internal.h"
#include "filter/outgoing.h"
#include "filter/query.h"
#include "filter/sweep.h"
#include "store/scrub.h"

/* Seconds. A crash loses at most a tick of history, and other nodes lag by about one. */
#define TICK 0.5
#define SHARED_TICK 0.05
#define TRIM_EVERY 0.5
#define TRIM_PAUSE 0.01 /* lets feedback in between the slices of a long trim or scrub */
#define JOB_TICK 1.0
#define SAVE_TIME_EVERY 600.0

/* A start replays what the snapshot lacks, at about 5,000 entries a second. Saving holds feedback
 * up briefly, so it waits for a pause, and under constant feedback takes at most a tenth of the
 * time. */
#define SNAPSHOT_AFTER_ENTRIES 500
#define SNAPSHOT_PAUSE 1.0
#define SNAPSHOT_WHEN_BUSY 2500
#define SNAPSHOT_REST_FACTOR 10

#define BURST_SCANS 100 /* in one tick */

struct maintenance {
    struct filter *filter;
    pthread_mutex_t lock;
    pthread_cond_t stop;
    bool stopping;
    pthread_t threads[2];
    size_t running;
};

/* False once it is stopping. */
static bool rest(struct maintenance *maintenance, double seconds)
{
    double whole, fraction = modf(when_monotonic() + seconds, &whole);
    const struct timespec until = { (time_t)whole, (long)(fraction * 1e9) };
    pthread_mutex_lock(&maintenance->lock);
    if (!maintenance->stopping)
        pthread_cond_timedwait(&maintenance->stop, &maintenance->lock, &until);
    bool go_on = !maintenance->stopping;
    pthread_mutex_unlock(&maintenance->lock);
    return go_on && !maintenance->filter->core.stopping;
}

/* Logs the first in each hour. */
static void note_trimmed_early(struct filter *filter, size_t count)
{
    int64_t now = filter_now(filter);
    struct store_usage usage;
    if (now / WHEN_HOUR != filter->trimmed_early_at / WHEN_HOUR &&
        store_usage(writer_store(filter->writer), &usage, &(struct error){ 0 }))
        log_event(LOG_LEVEL_WARNING, "history_full", "most_for=%s bytes=%lld warning=%s",
                  usage.in_history.user, (long long)usage.in_history.bytes,
                  "scans go before history.keep is over; see history.max_size");
    filter->trimmed_early += (int64_t)count;
    filter->trimmed_early_at = now;
}

/* Returns whether there is more to trim. */
static bool trim_history(struct filter *filter)
{
    struct settings *settings = state_settings(filter->core.state);
    const struct config_history *history = &settings->config.history;
    struct error err;
    struct trimmed trimmed;
    int64_t before = clock_is_certain(&filter->clock) ? filter_now(filter) - history->keep : 0;
    bool ok = history_trim(writer_store(filter->writer), before, history->max_size, &trimmed, &err);
    settings_release(settings);
    size_t early = history_queue_take_displaced(filter->core.history) + (ok ? trimmed.early : 0);
    if (early > 0)
        note_trimmed_early(filter, early);
    return health_note(filter->core.health, ACTIVITY_TRIM, ok, &err) && trimmed.more;
}

/* Returns whether there is more to scrub, and it can go on at once. */
static bool scrub_file(struct filter *filter)
{
    struct error err;
    enum scrub_state state;
    bool ok = store_scrub(writer_store(filter->writer), &state, &err);
    return health_note(filter->core.health, ACTIVITY_SCRUB, ok, &err) && state == SCRUB_UNDER_WAY;
}

struct snapshot_timer {
    int64_t position;
    double moved_at, not_before;
};

static bool snapshot_is_due(const struct writer *writer, struct snapshot_timer *timer)
{
    double now = when_monotonic();
    int64_t position = writer_learned(writer)->counts.position;
    if (position != timer->position)
        timer->moved_at = now;
    timer->position = position;
    int64_t due =
        now - timer->moved_at >= SNAPSHOT_PAUSE ? SNAPSHOT_AFTER_ENTRIES : SNAPSHOT_WHEN_BUSY;
    return writer_unsaved(writer) >= due && now >= timer->not_before;
}

/* Unless a replay is under way, which may take minutes. */
static void take_snapshot(struct filter *filter, struct snapshot_timer *timer)
{
    double start = when_monotonic();
    if (!replay_try_lock(filter->core.rebuilder))
        return;
    snapshots_save_serving(filter->writer, filter->core.health);
    replay_unlock(filter->core.rebuilder);
    heap_trim(); /* or each worker that took part in an import would keep its megabytes */
    timer->not_before =
        start + fmax(SNAPSHOT_PAUSE, SNAPSHOT_REST_FACTOR * (when_monotonic() - start));
}

/* For the next start to compare its clock with. Failing only makes that start wait longer. */
static void save_time(struct filter *filter)
{
    if (filter->simulated || !clock_is_certain(&filter->clock))
        return;
    turn_take(writer_turn(filter->writer));
    store_save_time(writer_store(filter->writer), filter_now(filter), &(struct error){ 0 });
    turn_end(writer_turn(filter->writer));
}

/* The scans of a burst wait in memory, which their threads would keep after it. */
static void write_history(struct filter *filter, bool *in_burst)
{
    bool many = history_queue_length(filter->core.history) >= BURST_SCANS;
    writer_flush_history(filter->writer);
    if (*in_burst && !many)
        heap_trim();
    *in_burst = many;
}

static void *run_ticks(void *context)
{
    struct maintenance *maintenance = context;
    struct filter *filter = maintenance->filter;
    struct snapshot_timer timer = { 0 };
    double tick = store_is_shared(filter->store) ? SHARED_TICK : TICK, trim_at = 0,
           save_time_at = 0;
    for (bool behind = false, in_burst = false; rest(maintenance, behind ? TRIM_PAUSE : tick);) {
        clock_check(&filter->clock);
        if (when_monotonic() >= save_time_at && clock_is_certain(&filter->clock)) {
            save_time(filter);
            save_time_at = when_monotonic() + SAVE_TIME_EVERY;
        }
        write_history(filter, &in_burst);
        contacts_save(filter);
        alarms_save(filter, &(struct error){ 0 });
        turn_take(writer_turn(filter->writer));
        writer_follow(filter->writer);
        if (when_monotonic() >= trim_at) {
            behind = trim_history(filter);
            behind |= scrub_file(filter);
            trim_at = behind ? 0 : when_monotonic() + TRIM_EVERY;
        }
        bool save = !filter->simulated && snapshot_is_due(filter->writer, &timer);
        turn_end(writer_turn(filter->writer));
        if (save)
            take_snapshot(filter, &timer);
    }
    return NULL;
}

struct job {
    const char *name;
    bool (*run)(struct filter *filter, struct error *err);
    bool on_each_node;
    int64_t asked_at;
};

/* Of all the nodes that ask in one interval, one gets to run a job that they share. */
static void run_if_due(struct filter *filter, struct job *job, int64_t interval)
{
    int64_t now = filter_now(filter);
    if (llabs(now - job->asked_at) < (interval < WHEN_HOUR ? interval : WHEN_HOUR))
        return;
    job->asked_at = now;
    struct error err;
    bool ok = true, claimed = job->on_each_node;
    if (!claimed) {
        turn_take(writer_turn(filter->writer));
        ok =
            store_claim_job(writer_store(filter->writer), job->name, now, interval, &claimed, &err);
        turn_end(writer_turn(filter->writer));
    }
    if ((!ok || (claimed && !job->run(filter, &err))) && !filter->core.stopping)
        log_event(LOG_LEVEL_WARNING, "job_failed", "job=%s error=%s", job->name, err.text);
}

static bool infer_labels(struct filter *filter, struct error *err)
{
    size_t learned;
    return filter_infer_labels(filter, &learned, err);
}

/* Each node keeps its own findings, for its metrics. */
static void look_if_due(struct filter *filter)
{
    struct error err;
    if (!filter_second_look(filter, false, NULL, NULL, &err) && !filter->core.stopping)
        log_event(LOG_LEVEL_WARNING, "job_failed", "job=%s error=%s", "second_look", err.text);
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static void *run_jobs(void *context)
{
    struct maintenance *maintenance = context;
    struct filter *filter = maintenance->filter;
    struct job silence = { "silence", .run = infer_labels },
               expiry = { "expiry", .run = expiry_run };
    struct job local_expiry = { "local_expiry", expiry_run_local, .on_each_node = true };
    while (rest(maintenance, JOB_TICK)) {
        if (!clock_is_certain(&filter->clock))
            continue;
        struct settings *settings = state_settings(filter->core.state);
        /* Hourly and daily, unless the periods that they serve are short. */
        int64_t hourly = clamp(settings->config.silence.grace / 4, 1, WHEN_HOUR);
        run_if_due(filter, &silence, inference_is_urgent(filter) ? 1 : hourly);
        int64_t daily = clamp(settings->config.learning.keep_withdrawn / 4, 1, WHEN_DAY);
        run_if_due(filter, &expiry, clamp(settings->config.silence.keep / 4, 1, daily));
        run_if_due(filter, &local_expiry, clamp(settings->config.history.keep / 4, 1, WHEN_HOUR));
        settings_release(settings);
        look_if_due(filter);
    }
    return NULL;
}

struct maintenance *maintenance_start(struct filter *filter, struct error *err)
{
    void *(*const bodies[])(void *) = { run_ticks, run_jobs };
    size_t wanted = filter->simulated ? 1 : COUNT_OF(bodies);
    struct maintenance *maintenance = malloc(sizeof *maintenance);
    if (maintenance == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *maintenance = (struct maintenance){ filter, .lock = PTHREAD_MUTEX_INITIALIZER };
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&maintenance->stop, &steady);
    pthread_condattr_destroy(&steady);

    for (size_t i = 0; i < wanted; i = ++maintenance->running)
        if (pthread_create(&maintenance->threads[i], NULL, bodies[i], maintenance) != 0) {
            error_format(err, ERROR_UNAVAILABLE, "cannot start a thread");
            maintenance_stop(maintenance);
            return NULL;
        }
    return maintenance;
}

void maintenance_stop(struct maintenance *maintenance)
{
    if (maintenance == NULL)
        return;
    pthread_mutex_lock(&maintenance->lock);
    maintenance->stopping = true;
    pthread_cond_broadcast(&maintenance->stop);
    pthread_mutex_unlock(&maintenance->lock);
    while (maintenance->running > 0)
        pthread_join(maintenance->threads[--maintenance->running], NULL);
    save_time(maintenance->filter);
    free(maintenance);
}
