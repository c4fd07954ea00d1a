#include "filter/core/snapshots.h"

#include <assert.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/core/locks.h"

/* The older snapshot is one to two spacings behind, so an undo from it replays 2 to 4%. */
#define SPACING_ONE_IN 50
#define MIN_SPACING 200

int64_t snapshots_spacing(int64_t steps)
{
    return steps / SPACING_ONE_IN > MIN_SPACING ? steps / SPACING_ONE_IN : MIN_SPACING;
}

static bool read_learned(void *context, FILE *stream)
{
    struct learned **learned = context;
    *learned = learned_load(stream);
    return *learned != NULL;
}

struct learned *snapshots_load(const struct store *store, const struct snapshot *snapshot)
{
    assert(lock_is_held(LOCK_REPLAY));
    struct learned *learned = NULL;
    struct error err;
    if (!snapshot_load(store, snapshot, read_learned, (void *)&learned, &err) &&
        err.kind != ERROR_MISSING)
        log_event(LOG_LEVEL_WARNING, "snapshot_unusable", "error=%s remedy=%s", err.text,
                  "rebuilding from the ledger");
    return learned;
}

/* For the calls that do not use its connection, and so need no turn. */
static const struct store *store_of(struct writer *writer)
{
    assert(lock_is_held(LOCK_REPLAY));
    return writer_files(writer);
}

/* Files go even if the disk is too full to list that, since one may hold an erased user. */
bool snapshots_keep(struct writer *writer, const struct snapshots *kept, struct error *err)
{
    turn_take(writer_turn(writer));
    bool listed = snapshot_set_list(writer_store(writer), kept, err);
    turn_end(writer_turn(writer));
    return snapshot_sweep(store_of(writer), kept, err) && listed;
}

static bool write_learned(void *context, FILE *stream)
{
    return learned_save(*(const struct learned **)context, stream);
}

static bool write_file(struct writer *writer, const struct learned *learned,
                       struct snapshot *snapshot, struct error *err)
{
    *snapshot = (struct snapshot){ .position = learned->counts.position,
                                   .steps = learned->counts.steps,
                                   .rebuilt_at = learned->counts.rebuilt_at,
                                   .revised_at = learned->counts.revised_at };
    return snapshot_write(store_of(writer), snapshot, write_learned, (void *)&learned, err);
}

/* Of the earlier ones, the newest that is a spacing behind stays, and the oldest that is not. */
static struct snapshots choose_kept(const struct snapshots *earlier, const struct snapshot *new)
{
    struct snapshots kept = { { *new }, 1 };
    for (const struct snapshot *old = earlier->items; old < earlier->items + earlier->count;
         old++) {
        if (old->rebuilt_at != new->rebuilt_at || old->position >= new->position)
            continue;
        if (new->steps - old->steps >= snapshots_spacing(new->steps)) {
            kept.items[kept.count++] = *old;
            break;
        }
        kept.items[1] = *old;
        kept.count = 2;
    }
    return kept;
}

static bool add_file(struct writer *writer, struct snapshot *snapshot, struct snapshots *kept,
                     struct error *err)
{
    if (!snapshot_seal(store_of(writer), snapshot, err))
        return false;
    const struct snapshots chosen = choose_kept(kept, snapshot);
    turn_take(writer_turn(writer));
    bool listed = snapshot_set_list(writer_store(writer), &chosen, err);
    turn_end(writer_turn(writer));
    if (listed)
        *kept = chosen;
    return snapshot_sweep(store_of(writer), kept, err) && listed;
}

bool snapshots_save(struct writer *writer, const struct learned *learned, struct snapshots *kept,
                    struct error *err)
{
    struct snapshot snapshot;
    return write_file(writer, learned, &snapshot, err) && add_file(writer, &snapshot, kept, err);
}

void snapshots_save_serving(struct writer *writer, struct health *health)
{
    struct snapshot snapshot = { 0 };
    struct snapshots kept;
    struct error err;
    double start = when_monotonic();
    turn_take(writer_turn(writer));
    bool due = writer_unsaved(writer) > 0;
    bool ok = due && snapshot_list(writer_store(writer), &kept, &err) &&
              write_file(writer, writer_learned(writer), &snapshot, &err);
    turn_end(writer_turn(writer));
    if (!due || !health_note(health, ACTIVITY_SNAPSHOT,
                             ok && add_file(writer, &snapshot, &kept, &err), &err))
        return;
    writer_note_saved(writer, snapshot.position);
    if (snapshot.steps > 0)
        log_event(LOG_LEVEL_INFO, "snapshot", "entry=%lld seconds=%.2f",
                  (long long)snapshot.position, when_monotonic() - start);
}
