#include "filter/core/rebuild.h"

#include "base/heap.h"
#include "base/log.h"
#include "base/when.h"
#include "store/snapshot.h"

/* Catching up goes on until so few entries are left. The writer applies those, with feedback held
 * off meanwhile. */
#define CLOSE_ENOUGH 100
#define MAX_ROUNDS 5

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

bool rebuild(struct core *core, struct writer *writer, struct error *err)
{
    struct replay replay = { .cancel = &core->stopping };
    double start = when_monotonic();
    struct worker_context *worker = worker_take(core->workers, err);
    struct store *store = worker != NULL ? worker_store(worker, err) : NULL;
    struct learned *learned = NULL;
    bool ok = store != NULL && replay_find_newest(store, &replay, err) &&
              (learned = replay_rebuild(worker, &replay, err)) != NULL &&
              catch_up(worker, learned, err);
    worker_put(worker);
    if (ok && learned->labels.count > 0)
        log_event(LOG_LEVEL_INFO, "rebuilt", "entry=%lld labels=%zu seconds=%.2f",
                  (long long)replay.at, learned->labels.count, when_monotonic() - start);
    ok = ok && writer_install(writer, &learned, false, err);
    learned_free(learned);
    heap_trim();
    return ok;
}

static bool read_snapshot(void *context, FILE *stream)
{
    struct learned **learned = context;
    *learned = learned_load(stream);
    return *learned != NULL;
}

bool rebuild_first(struct core *core, struct writer *writer, struct error *err)
{
    struct learned *saved = NULL;
    struct replay newest;
    struct error unusable;
    int64_t head;
    turn_take(writer_turn(writer));
    struct store *store = writer_store(writer);
    bool ok = replay_find_newest(store, &newest, err) && ledger_head(store, &head, err);
    bool loaded = ok && snapshot_load(store, read_snapshot, &saved, &unusable);
    turn_end(writer_turn(writer));
    if (!ok)
        return false;
    if (!loaded && unusable.kind != ERROR_MISSING)
        log_event(LOG_LEVEL_WARNING, "snapshot_unusable", "error=%s remedy=%s", unusable.text,
                  "rebuilding from the ledger");

    rebuilder_note_wanted(core->rebuilder, newest.at);
    bool current =
        loaded && saved->counts.rebuilt_at == newest.at && saved->counts.position <= head;
    ok = !current || writer_install(writer, &saved, true, err);
    learned_free(saved);
    return current ? ok : rebuild(core, writer, err);
}
