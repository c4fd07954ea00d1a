#include "filter/rebuilder.h"

#include <malloc.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/internal.h"
#include "filter/knowledge/replay.h"
#include "store/snapshot.h"

enum {
    NICENESS = 10, /* scans come first */
    RETRY_SECONDS = 5,
    /* The last entries are applied with feedback held off, which also bounds a race with it. */
    CLOSE_ENOUGH = 100,
    MAX_ROUNDS = 5,
};

void rebuilder_wake(struct rebuilder *rebuilder)
{
    pthread_mutex_lock(&rebuilder->lock);
    pthread_cond_broadcast(&rebuilder->changed);
    pthread_mutex_unlock(&rebuilder->lock);
}

static void set_and_wake(struct rebuilder *rebuilder, int64_t *member, int64_t value)
{
    pthread_mutex_lock(&rebuilder->lock);
    *member = value;
    pthread_cond_broadcast(&rebuilder->changed);
    pthread_mutex_unlock(&rebuilder->lock);
}

void rebuilder_want(struct rebuilder *rebuilder, int64_t entry)
{
    set_and_wake(rebuilder, &rebuilder->wanted, entry);
}

void rebuilder_redo(struct rebuilder *rebuilder)
{
    set_and_wake(rebuilder, &rebuilder->built, 0);
}

bool rebuilder_pending(struct rebuilder *rebuilder)
{
    pthread_mutex_lock(&rebuilder->lock);
    bool pending = rebuilder->built < rebuilder->wanted;
    pthread_mutex_unlock(&rebuilder->lock);
    return pending;
}

bool rebuilder_wait(struct filter *filter, struct error *err)
{
    struct rebuilder *rebuilder = &filter->rebuilder;
    pthread_mutex_lock(&rebuilder->lock);
    int64_t wanted = rebuilder->wanted, failures = rebuilder->failures;
    while (rebuilder->built < wanted && rebuilder->failures == failures && !filter->stopping)
        pthread_cond_wait(&rebuilder->changed, &rebuilder->lock);
    bool ok = rebuilder->built >= wanted ||
              error_set(err, ERROR_UNAVAILABLE,
                        "the model is not rebuilt yet, and will be when chaffd can: %s",
                        filter->stopping ? "chaffd is stopping" : rebuilder->error.text);
    pthread_mutex_unlock(&rebuilder->lock);
    return ok;
}

bool rebuild_append(struct filter *filter, const struct recipe *recipe, struct error *err)
{
    struct recipe in_force;
    struct entry entry = { .kind = ENTRY_REBUILD, .user = "" };
    if (recipe == NULL && !recipe_newest(filter->writer.store, &in_force, &entry.seq, err))
        return false;
    return writer_append_json(filter, &entry, recipe_to_json(recipe != NULL ? recipe : &in_force),
                              err);
}

/* The knowledge of the newest rebuild entry, with all or nearly all that came after it. */
static struct knowledge *build(struct filter *filter, struct tutor *tutor, struct error *err)
{
    struct replay replay = { .cancel = &filter->stopping };
    double start = when_monotonic();
    if (!recipe_newest(tutor->store, &replay.recipe, &replay.at, err))
        return NULL;
    struct knowledge *knowledge = replay_rebuild(tutor, &replay, err);
    size_t applied, before = SIZE_MAX;
    for (int round = 0; knowledge != NULL && round < MAX_ROUNDS; round++, before = applied) {
        if (!replay_catch_up(knowledge, tutor, &applied, err)) {
            knowledge_free(knowledge);
            return NULL;
        }
        /* Where feedback comes faster than this thread learns, each round only adds to the lag. */
        if (applied <= CLOSE_ENOUGH || applied >= before)
            break;
    }
    if (knowledge != NULL && knowledge->opinions.count > 0)
        log_event(LOG_LEVEL_INFO, "rebuilt", "entry=%lld labels=%zu seconds=%.2f",
                  (long long)replay.at, knowledge->opinions.count, when_monotonic() - start);
    return knowledge;
}

/* Swaps *knowledge with the one that serves. */
static bool install(struct filter *filter, struct knowledge **knowledge, struct error *err)
{
    struct writer *writer = &filter->writer;
    struct knowledge *fresh = *knowledge;
    size_t applied;
    writer_enter(writer);
    bool ok = writer_catch_up(filter, err);
    bool spoiled = writer->tutor.failed;
    writer->tutor.failed = false;
    if (ok && replay_catch_up(fresh, &writer->tutor, &applied, err)) {
        pthread_rwlock_wrlock(&filter->model);
        *knowledge = filter->knowledge;
        filter->knowledge = fresh;
        pthread_rwlock_unlock(&filter->model);
        set_and_wake(&filter->rebuilder, &filter->rebuilder.built, fresh->tally.rebuilt_at);
        struct error later; /* the keeper tries again */
        writer->snapshot_at = 0;
        writer_snapshot(filter, &later);
    } else {
        ok = false;
        writer->tutor.failed = spoiled;
    }
    writer_leave(writer);
    return ok;
}

static bool rebuild(struct filter *filter, struct error *err)
{
    struct tutor tutor;
    struct knowledge *knowledge =
        filter_tutor_open(filter, &tutor, err) ? build(filter, &tutor, err) : NULL;
    filter_tutor_close(&tutor);
    bool ok = knowledge != NULL && install(filter, &knowledge, err);
    knowledge_free(knowledge);
    malloc_trim(0);
    return ok;
}

static void *run(void *context)
{
    struct filter *filter = context;
    struct rebuilder *rebuilder = &filter->rebuilder;
    setpriority(PRIO_PROCESS, (id_t)gettid(), NICENESS);
    pthread_mutex_lock(&rebuilder->lock);
    while (!filter->stopping) {
        if (rebuilder->built >= rebuilder->wanted) {
            pthread_cond_wait(&rebuilder->changed, &rebuilder->lock);
            continue;
        }
        struct error err;
        pthread_mutex_unlock(&rebuilder->lock);
        bool ok = rebuild(filter, &err) || filter->stopping;
        trouble_note(&filter->trouble, ACTIVITY_REBUILD, ok, &err);
        pthread_mutex_lock(&rebuilder->lock);
        if (!ok && !filter->stopping) {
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

static bool load_knowledge(void *context, FILE *stream)
{
    struct knowledge **knowledge = context;
    *knowledge = knowledge_load(stream);
    return *knowledge != NULL;
}

/* The saved knowledge, if it rests on the newest rebuild entry of this ledger. */
static struct knowledge *from_snapshot(struct filter *filter)
{
    struct knowledge *knowledge = NULL;
    struct error err;
    if (!snapshot_load(filter->writer.store, load_knowledge, &knowledge, &err)) {
        if (err.kind != ERROR_MISSING)
            log_event(LOG_LEVEL_WARNING, "snapshot_unusable", "error=%s remedy=%s", err.text,
                      "rebuilding from the ledger");
    } else if (knowledge->tally.rebuilt_at == filter->rebuilder.wanted &&
               knowledge->tally.position <= filter->writer.position) {
        return knowledge;
    }
    knowledge_free(knowledge);
    return NULL;
}

bool rebuilder_start(struct filter *filter, struct error *err)
{
    struct rebuilder *rebuilder = &filter->rebuilder;
    struct writer *writer = &filter->writer;
    struct recipe recipe;
    size_t applied;
    if (!recipe_newest(writer->store, &recipe, &rebuilder->wanted, err))
        return false;
    rebuilder->built = rebuilder->wanted;

    if ((filter->knowledge = from_snapshot(filter)) != NULL)
        writer->snapshot_at = filter->knowledge->tally.position;
    else if ((filter->knowledge = build(filter, &writer->tutor, err)) == NULL)
        return false;
    struct error later; /* the keeper tries again */
    writer_snapshot(filter, &later);
    if (!replay_catch_up(filter->knowledge, &writer->tutor, &applied, err))
        return false;

    rebuilder->running = pthread_create(&rebuilder->thread, NULL, run, filter) == 0;
    return rebuilder->running || error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
}

void rebuilder_stop(struct rebuilder *rebuilder)
{
    rebuilder_wake(rebuilder);
    if (rebuilder->running)
        pthread_join(rebuilder->thread, NULL);
    rebuilder->running = false;
}
