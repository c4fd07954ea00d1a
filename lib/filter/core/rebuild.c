#include "filter/core/rebuild.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/when.h"
#include "filter/core/snapshots.h"

/* Catching up goes on until so few entries are left. The writer applies those, with feedback held
 * off meanwhile. */
#define CLOSE_ENOUGH 100
#define MAX_ROUNDS 5

/* A start learns so many entries before it serves, which takes a few tenths of a second. */
#define QUICK_ENTRIES 1000

static bool catch_up(struct worker_context *worker, struct learned *learned, struct error *err)
{
    size_t applied, before = SIZE_MAX;
    for (int round = 0; round < MAX_ROUNDS; round++, before = applied) {
        if (!replay_catch_up(worker, learned, &applied, err))
            return false;
        /* Where feedback comes faster than this thread learns, each round only adds to the lag. */
        if (applied <= CLOSE_ENOUGH || applied >= before)
            break;
    }
    return true;
}

/* One replay, from its start. */
struct rebuild_run {
    struct replay *replay;
    struct worker_context *worker;
    struct store *store;
    struct learned *learned;
    struct snapshots
        kept; /* the one that it starts from, and older ones; none if it starts afresh */
    int64_t head;
};

static bool start_from_snapshot(struct rebuild_run *run, struct error *err)
{
    struct snapshots all;
    if (!snapshot_list(run->store, &all, err))
        return false;
    for (const struct snapshot *each = all.items; each < all.items + all.count; each++) {
        bool fits = false;
        if (run->learned == NULL &&
            !replay_plan_fits(&run->replay->plan, run->worker, each, &fits, err))
            return false;
        if (fits)
            run->learned = snapshots_load(run->store, each);
        if (run->learned != NULL)
            run->kept.items[run->kept.count++] = *each;
    }
    return true;
}

static bool start_run(struct rebuild_run *run, struct error *err)
{
    return ledger_head(run->store, &run->head, err) &&
           replay_plan_open(&run->replay->plan, run->store, err) && start_from_snapshot(run, err) &&
           replay_start(run->worker, run->replay, &run->learned, err);
}

static bool open_run(struct rebuild_run *run, struct core *core, struct error *err)
{
    run->replay->cancel = &core->stopping;
    return (run->worker = worker_take(core->workers, err)) != NULL &&
           (run->store = worker_store(run->worker, err)) != NULL;
}

static void close_run(struct rebuild_run *run)
{
    replay_plan_free(&run->replay->plan);
    worker_put(run->worker);
}

struct learned *rebuild_trial(struct core *core, struct replay *replay, struct error *err)
{
    struct rebuild_run run = { .replay = replay };
    bool ok = open_run(&run, core, err) && start_run(&run, err) &&
              replay_until(run.worker, replay, run.learned, run.head, err);
    close_run(&run);
    if (ok)
        return run.learned;
    learned_free(run.learned);
    return NULL;
}

struct steps_ahead {
    const struct replay_plan *plan;
    entry_numbers entries;
};

static bool note_step(void *context, const struct entry *entry)
{
    struct steps_ahead *ahead = context;
    return map_get(&ahead->plan->undone, &entry->seq) != NULL ||
           array_add(&ahead->entries, entry->seq);
}

/* A long replay leaves a snapshot one spacing before its end, so that the next undo is quick. */
static bool replay_to_snapshot(struct rebuild_run *run, struct core *core, struct writer *writer,
                               struct error *err)
{
    const struct ledger_query rest = { .after = run->learned->counts.position,
                                       .before = run->head + 1,
                                       .kinds = 1 << ENTRY_FEEDBACK,
                                       .without_samples = true };
    struct steps_ahead ahead = { .plan = &run->replay->plan };
    bool ok = ledger_read(run->store, &rest, note_step, &ahead, err) &&
              (!ahead.entries.failed || error_no_memory(err));
    int64_t count = (int64_t)ahead.entries.count;
    int64_t spacing = snapshots_spacing(run->learned->counts.steps + count);
    int64_t position = count > 3 * spacing ? ahead.entries.items[count - spacing - 1] : 0;
    array_free(&ahead.entries);
    if (!ok || position == 0)
        return ok;
    if (!replay_until(run->worker, run->replay, run->learned, position, err))
        return false;
    struct error unsaved;
    health_note(core->health, ACTIVITY_SNAPSHOT,
                snapshots_save(writer, run->learned, &run->kept, &unsaved), &unsaved);
    return true;
}

/* Comes before those who wait are woken, since an erasure is complete only once the old snapshots
 * are gone. A whole replay is saved here, where no feedback waits for this slow thread. Returns the
 * position of the newest snapshot. */
static int64_t renew_snapshots(struct rebuild_run *run, struct core *core, struct writer *writer,
                               int64_t from)
{
    struct error err;
    bool ok = snapshots_keep(writer, &run->kept, &err) &&
              (from != 0 || snapshots_save(writer, run->learned, &run->kept, &err));
    return health_note(core->health, ACTIVITY_SNAPSHOT, ok, &err) && from == 0 ? run->head : from;
}

static bool run_rebuild(struct core *core, struct writer *writer, struct error *err)
{
    struct replay replay = { 0 };
    struct rebuild_run run = { .replay = &replay };
    double start = when_monotonic();
    bool ok = open_run(&run, core, err) && replay_find_newest(run.store, &replay, err) &&
              start_run(&run, err);
    int64_t from = ok ? run.learned->counts.position : 0;
    ok = ok && replay_to_snapshot(&run, core, writer, err) &&
         replay_until(run.worker, &replay, run.learned, run.head, err);
    int64_t saved_at = ok ? renew_snapshots(&run, core, writer, from) : 0;
    ok = ok && catch_up(run.worker, run.learned, err);
    close_run(&run);
    if (ok && run.learned->labels.count > 0)
        log_event(LOG_LEVEL_INFO, "rebuilt", "entry=%lld from=%lld labels=%zu seconds=%.2f",
                  (long long)replay.plan.revised_at, (long long)from, run.learned->labels.count,
                  when_monotonic() - start);
    ok = ok && writer_install(writer, &run.learned, saved_at, err);
    learned_free(run.learned);
    heap_trim();
    return ok;
}

bool rebuild(struct core *core, struct writer *writer, struct error *err)
{
    replay_lock(core->rebuilder);
    bool ok = run_rebuild(core, writer, err);
    replay_unlock(core->rebuilder);
    return ok;
}

/* Leaves the replay to the rebuilder. A snapshot still learns the newest entries meanwhile, since
 * they hold the corrections that users have just made. */
static bool skip_ahead(struct rebuild_run *run, struct error *err)
{
    int64_t position = run->head - QUICK_ENTRIES;
    if (run->learned == NULL) {
        position = run->head;
        if ((run->learned = learned_new(&run->replay->settings)) == NULL)
            return error_no_memory(err);
        log_event(
            LOG_LEVEL_WARNING, "stand_in", "warning=%s",
            "there is no snapshot that this chaffd can use; mail is unsure until the model is "
            "rebuilt, unless a list decides");
    }
    return replay_skip(run->worker, run->learned, position, err);
}

static bool serve_first(struct rebuild_run *run, struct core *core, struct writer *writer,
                        bool patient, struct error *err)
{
    struct snapshots all;
    if (!replay_find_newest(run->store, run->replay, err) ||
        !ledger_head(run->store, &run->head, err) || !snapshot_list(run->store, &all, err))
        return false;
    snapshot_sweep(run->store, &all, &(struct error){ 0 }); /* what a crash has left */
    for (size_t i = 0; run->learned == NULL && i < all.count; i++)
        run->learned = snapshots_load(run->store, &all.items[i]);

    int64_t revised_at = run->replay->plan.revised_at;
    const struct learned_counts saved =
        run->learned != NULL ? run->learned->counts : (struct learned_counts){ 0 };
    bool quick = patient || run->head <= QUICK_ENTRIES;
    bool whole = saved.revised_at == revised_at && saved.position >= saved.rebuilt_at &&
                 (quick || run->head - saved.position <= QUICK_ENTRIES);
    rebuilder_note_wanted(core->rebuilder, revised_at);
    if (!whole && quick) {
        /* So that it is not loaded and logged again. */
        if (run->learned == NULL)
            snapshots_keep(writer, &(struct snapshots){ 0 }, &(struct error){ 0 });
        return run_rebuild(core, writer, err);
    }
    return (whole || skip_ahead(run, err)) &&
           writer_install(writer, &run->learned, saved.position, err);
}

bool rebuild_first(struct core *core, struct writer *writer, bool patient, struct error *err)
{
    struct replay replay = { 0 };
    struct rebuild_run run = { .replay = &replay };
    replay_lock(core->rebuilder);
    bool ok = open_run(&run, core, err) && serve_first(&run, core, writer, patient, err);
    learned_free(run.learned);
    close_run(&run);
    replay_unlock(core->rebuilder);
    return ok;
}
