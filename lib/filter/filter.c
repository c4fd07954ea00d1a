/* Opening, reconfiguring and closing. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "filter/revision.h"

static void init_locks(struct filter *filter)
{
    /* A stream of scans must not keep feedback out. */
    pthread_rwlockattr_t writers_first;
    pthread_rwlockattr_init(&writers_first);
    pthread_rwlockattr_setkind_np(&writers_first, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
    pthread_rwlock_init(&filter->rules, &writers_first);
    pthread_rwlock_init(&filter->model, &writers_first);
    pthread_rwlockattr_destroy(&writers_first);

    pthread_mutex_t *mutexes[] = { &filter->revising,       &filter->spare_lock,
                                   &filter->writer.lock,    &filter->recent.lock,
                                   &filter->rebuilder.lock, &filter->upkeep.lock,
                                   &filter->trouble.lock };
    for (size_t i = 0; i < COUNT_OF(mutexes); i++)
        pthread_mutex_init(mutexes[i], NULL);

    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&filter->upkeep.stop, &steady);
    pthread_condattr_destroy(&steady);
    pthread_cond_init(&filter->writer.changed, NULL);
    pthread_cond_init(&filter->rebuilder.changed, NULL);
}

/* Gives an empty ledger its keys and first settings, unless another node has just done so. */
static bool begin_ledger(struct filter *filter, struct error *err)
{
    struct store *store = filter->writer.store;
    bool found;
    if (!keys_read(store, &filter->keys, &found, err))
        return false;
    if (found)
        return true;

    const uint64_t *seed = filter->simulation.clock != NULL ? &filter->simulation.seed : NULL;
    const struct recipe recipe = recipe_from_config(&filter->config, filter_now(filter));
    struct entry key = { .kind = ENTRY_KEY, .user = "" };
    if (!ledger_begin(store, err))
        return false;
    bool ok = keys_read(store, &filter->keys, &found, err) &&
              (found || (writer_append_json(filter, &key, keys_make(seed), err) &&
                         rebuild_append(filter, &recipe, err)));
    return writer_end(filter, ok, err) && keys_read(store, &filter->keys, &found, err);
}

/* Whom to trust is policy, and follows the config at once, as does a new version of the learner.
 * Settings that can cost accuracy wait for a retrain and its test, unless nothing is learned yet.
 * A shared ledger changes only by a retrain, so that one node's config cannot overrule the rest. */
static bool wanted_recipe(struct filter *filter, struct recipe *recipe, bool *differs,
                          struct error *err)
{
    struct store *store = filter->writer.store;
    struct recipe in_force;
    int64_t seq;
    bool has_feedback;
    *differs = false;
    if (store_is_shared(store))
        return true;
    if (!recipe_newest(store, &in_force, &seq, err) ||
        !ledger_has(store, (struct ledger_query){ .kinds = 1 << ENTRY_FEEDBACK }, &has_feedback,
                    err))
        return false;
    pthread_rwlock_rdlock(&filter->rules);
    *recipe = recipe_from_config(&filter->config, filter_now(filter));
    pthread_rwlock_unlock(&filter->rules);
    if (has_feedback) {
        recipe->max_features = in_force.max_features;
        recipe->max_age = in_force.max_age;
        recipe->cutoff = in_force.cutoff;
    }
    *differs = !recipe_equal(recipe, &in_force);
    return true;
}

/* Needs the writer's turn. A failing disk leaves the old recipe, and stats then asks for a retrain.
 */
static void adopt_recipe(struct filter *filter)
{
    struct recipe recipe;
    struct error err;
    bool differs;
    if (!wanted_recipe(filter, &recipe, &differs, &err) ||
        (differs && !(ledger_begin(filter->writer.store, &err) &&
                      writer_end(filter, rebuild_append(filter, &recipe, &err), &err))))
        log_event(LOG_LEVEL_WARNING, "settings_not_recorded", "error=%s", err.text);
}

static void add_traffic(void *context, const struct traffic_day *day)
{
    struct filter *filter = context;
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        filter->scanned += day->verdicts[i];
}

static bool open_state(struct filter *filter, struct error *err)
{
    const struct config *config = &filter->config;
    const struct store_options options = { config->server.state, config->store.postgres,
                                           config->store.node, filter->simulation.clock != NULL };
    struct writer *writer = &filter->writer;
    if ((writer->store = store_open(&options, err)) == NULL || !begin_ledger(filter, err))
        return false;
    adopt_recipe(filter);
    return admin_token_load(config->server.state, &filter->admin_token, err) &&
           ledger_head(writer->store, &writer->position, err) &&
           (filter->directory = directory_load(writer->store, writer->position, err)) != NULL &&
           history_traffic(writer->store, add_traffic, filter, err) &&
           tutor_open(&writer->tutor, writer->store, filter->keys.features, err);
}

static void destroy(struct filter *filter)
{
    workspaces_free(filter);
    recent_free(&filter->recent);
    tutor_close(&filter->writer.tutor);
    if (filter->writer.store != NULL)
        store_close(filter->writer.store);
    knowledge_free(filter->knowledge);
    directory_free(filter->directory);
    names_free(filter->names);
    free(filter);
}

static void stop_threads(struct filter *filter)
{
    filter_interrupt(filter);
    upkeep_stop(&filter->upkeep);
    rebuilder_stop(&filter->rebuilder);
}

struct filter *filter_open(const struct config *config, const struct filter_simulation *simulation,
                           struct error *err)
{
    struct filter *filter = sodium_init() < 0 ? NULL : calloc(1, sizeof *filter);
    if (filter == NULL) {
        error_no_memory(err);
        return NULL;
    }
    init_locks(filter);
    filter->config = *config;
    if (simulation != NULL)
        filter->simulation = *simulation;
    if ((filter->names = names_new(&config->users, err)) != NULL && open_state(filter, err) &&
        rebuilder_start(filter, err) && upkeep_start(filter, err))
        return filter;
    stop_threads(filter);
    destroy(filter);
    return NULL;
}

bool filter_check_config(const struct config *config, struct error *err)
{
    struct names *names = names_new(&config->users, err);
    bool ok = names != NULL;
    names_free(names);
    return ok;
}

bool filter_reconfigure(struct filter *filter, const struct config *config, struct error *err)
{
    struct names *names = names_new(&config->users, err);
    if (names == NULL)
        return false;
    pthread_rwlock_wrlock(&filter->rules);
    const struct recipe before = recipe_from_config(&filter->config, 0),
                        after = recipe_from_config(config, 0);
    struct names *old = filter->names;
    filter->names = names;
    filter->config = *config;
    pthread_rwlock_unlock(&filter->rules);
    names_free(old);

    /* The writer's turn can be long in coming, and the caller may have mail waiting. */
    if (recipe_equal(&before, &after) || store_is_shared(filter->writer.store))
        return true;
    struct error later; /* the keeper tries again, and reports it */
    writer_enter(&filter->writer);
    adopt_recipe(filter);
    writer_catch_up(filter, &later);
    writer_leave(&filter->writer);
    return true;
}

void filter_interrupt(struct filter *filter)
{
    filter->stopping = true;
    rebuilder_wake(&filter->rebuilder);
}

void filter_close(struct filter *filter)
{
    if (filter == NULL)
        return;
    struct error err;
    stop_threads(filter);
    filter_flush(filter);
    if (filter->simulation.clock == NULL)
        writer_snapshot(filter, &err);
    destroy(filter);
}

struct mail_reader *filter_reader(struct filter *filter, bool imported)
{
    const struct config_policy *policy = &filter->config.policy;
    pthread_rwlock_rdlock(&filter->rules);
    struct mail_options options = {
        .subject_tag = policy->subject_tag,
        .header_prefix = policy->header_prefix,
        .authserv_id = imported || policy->authserv_id[0] == '\0' ? NULL : policy->authserv_id,
    };
    memcpy(options.key, filter->keys.fingerprint, sizeof options.key);
    struct mail_reader *reader = mail_reader_new(&options);
    pthread_rwlock_unlock(&filter->rules);
    return reader;
}
