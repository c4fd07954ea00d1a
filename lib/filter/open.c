/* Opening, reconfiguring and closing. */
#include <sodium.h>

#include "filter/contacts.h"
#include "filter/core/rebuild.h"
#include "filter/core/snapshots.h"
#include "filter/internal.h"
#include "filter/maintenance.h"
#include "filter/outgoing.h"
#include "filter/query.h"
#include "filter/sweep.h"

static int64_t read_clock(void *clock)
{
    return clock_now(clock);
}

static bool start_clock(struct filter *filter, struct error *err)
{
    int64_t last = 0;
    if (!filter->simulated && !store_saved_time(filter->store, &last, err))
        return false;
    clock_start(&filter->clock, last);
    return true;
}

static void add_traffic(void *context, const struct traffic_day *day)
{
    struct filter *filter = context;
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        filter->scanned += day->verdicts[i];
}

static bool open_parts(struct filter *filter, const struct config *config, const uint64_t *seed,
                       struct error *err)
{
    const struct store_options options = { config->server.state, config->store.postgres,
                                           config->store.node, filter->simulated };
    const struct learner_settings learner = learner_from_config(config, filter_now(filter));
    struct core *core = &filter->core;
    struct settings *settings = settings_new(config, err);
    if (settings == NULL || (core->state = state_new(settings, err)) == NULL ||
        (filter->store = store_open(&options, err)) == NULL || !start_clock(filter, err) ||
        !keys_load(filter->store, seed, &learner, filter_now(filter), &filter->core.keys, err) ||
        !admin_token_load(config->server.state, &filter->admin_token, err) ||
        !history_traffic(filter->store, add_traffic, filter, err))
        return false;
    core->workers = worker_pool_new(filter->store, filter->core.keys.features);
    core->history = history_queue_new();
    core->health = health_new();
    core->rebuilder = rebuilder_new(&core->stopping);
    filter->watch = watch_new();
    filter->second_look = second_look_new();
    if (core->workers == NULL || core->history == NULL || core->health == NULL ||
        core->rebuilder == NULL || filter->watch == NULL || filter->second_look == NULL)
        return error_no_memory(err);
    return (filter->writer = writer_new(core, filter->store, err)) != NULL;
}

static bool rebuild_in_background(void *context, struct error *err)
{
    struct filter *filter = context;
    bool ok = rebuild(&filter->core, filter->writer, err) || filter->core.stopping;
    return health_note(filter->core.health, ACTIVITY_REBUILD, ok, err);
}

void filter_interrupt(struct filter *filter)
{
    filter->core.stopping = true;
    if (filter->core.rebuilder != NULL)
        rebuilder_wake(filter->core.rebuilder);
}

static void stop_threads(struct filter *filter)
{
    filter_interrupt(filter);
    maintenance_stop(filter->maintenance);
    if (filter->core.rebuilder != NULL)
        rebuilder_join(filter->core.rebuilder);
}

static void free_parts(struct filter *filter)
{
    writer_free(filter->writer);
    worker_pool_free(filter->core.workers);
    if (filter->store != NULL)
        store_close(filter->store);
    history_queue_free(filter->core.history);
    state_free(filter->core.state);
    watch_free(filter->watch);
    second_look_free(filter->second_look);
    free(filter->core.health);
    free(filter->core.rebuilder);
    free(filter);
}

struct filter *filter_open(const struct config *config, const struct filter_simulation *simulation,
                           struct error *err)
{
    struct filter *filter = sodium_init() < 0 ? NULL : calloc(1, sizeof *filter);
    if (filter == NULL) {
        error_no_memory(err);
        return NULL;
    }
    filter->simulated = simulation != NULL;
    filter->core.clock = simulation != NULL ? simulation->clock : read_clock;
    filter->core.clock_context = simulation != NULL ? simulation->context : &filter->clock;
    if (open_parts(filter, config, simulation != NULL ? &simulation->seed : NULL, err) &&
        rebuild_first(&filter->core, filter->writer, filter->simulated, err) &&
        tokens_finish_restore(filter, err) && users_finish_restore(filter, err) &&
        rebuilder_start(filter->core.rebuilder, rebuild_in_background, filter, err) &&
        (filter->maintenance = maintenance_start(filter, err)) != NULL)
        return filter;
    stop_threads(filter);
    free_parts(filter);
    return NULL;
}

bool filter_check_config(const struct config *config, struct error *err)
{
    struct settings *settings = settings_new(config, err);
    bool ok = settings != NULL;
    settings_release(settings);
    return ok;
}

bool filter_reconfigure(struct filter *filter, const struct config *config, struct error *err)
{
    struct settings *settings = settings_new(config, err);
    if (settings == NULL)
        return false;
    struct settings *old = state_settings(filter->core.state);
    const struct learner_settings before = learner_from_config(&old->config, 0),
                                  after = learner_from_config(config, 0);
    settings_release(old);
    state_replace_settings(filter->core.state, settings);
    if (!learner_equal(&before, &after))
        writer_note_reload(filter->writer);
    return true;
}

void filter_close(struct filter *filter)
{
    if (filter == NULL)
        return;
    stop_threads(filter);
    writer_flush_history(filter->writer);
    contacts_save(filter);
    alarms_save(filter, &(struct error){ 0 });
    if (!filter->simulated) {
        replay_lock(filter->core.rebuilder);
        snapshots_save_serving(filter->writer, filter->core.health);
        replay_unlock(filter->core.rebuilder);
    }
    free_parts(filter);
}
