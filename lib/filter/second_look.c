/* Keeps the findings of the last search, and decides when to search again. */
#include <pthread.h>

#include "filter/findings.h"
#include "filter/internal.h"

/* Seconds. A search that took longer than CHEAP is followed by a rest of REST_FACTOR times that. */
#define CHEAP 0.05
#define REST_FACTOR 50
#define STALE_AFTER 60 /* without feedback too, mail grows old and settings change */

struct second_look {
    pthread_mutex_t lock; /* held during a search, so it comes before all of core/locks.h */
    finding_list findings;
    int64_t position, rebuilt_at; /* of the learned state that was searched with */
    double ended, took;
    _Atomic int64_t waiting[LABEL_COUNT];
    atomic_bool incomplete;
};

struct second_look *second_look_new(void)
{
    struct second_look *look = malloc(sizeof *look);
    if (look != NULL)
        *look = (struct second_look){ .lock = PTHREAD_MUTEX_INITIALIZER };
    return look;
}

void second_look_free(struct second_look *look)
{
    if (look != NULL)
        array_free(&look->findings);
    free(look);
}

static bool is_due_again(const struct second_look *look, const struct learned_counts *counts)
{
    double rested = when_monotonic() - look->ended;
    bool changed = counts->position != look->position || counts->rebuilt_at != look->rebuilt_at;
    return (changed || rested > STALE_AFTER) &&
           (look->took < CHEAP || rested > REST_FACTOR * look->took);
}

/* After a failure the old findings stay, and the next try waits as it would after a success. */
static bool look_again(struct filter *filter, const struct learned_counts *counts,
                       struct error *err)
{
    struct second_look *look = filter->second_look;
    finding_list found = { 0 };
    double started = when_monotonic();
    bool complete, ok = findings_search(filter, &found, &complete, err);
    look->ended = when_monotonic();
    look->took = look->ended - started;
    look->position = counts->position;
    look->rebuilt_at = counts->rebuilt_at;
    if (!ok) {
        array_free(&found);
        return false;
    }
    array_free(&look->findings);
    look->findings = found;
    int64_t waiting[LABEL_COUNT] = { 0 };
    for (size_t i = 0; i < found.count; i++)
        waiting[found.items[i].label]++;
    for (enum label label = 0; label < LABEL_COUNT; label++)
        look->waiting[label] = waiting[label];
    look->incomplete = !complete;
    return true;
}

bool filter_second_look(struct filter *filter, bool fresh, finding_fn *each, void *context,
                        struct error *err)
{
    struct second_look *look = filter->second_look;
    pthread_mutex_lock(&look->lock);
    const struct learned_counts counts = state_counts(filter->core.state);
    bool ok = !(fresh || is_due_again(look, &counts)) || look_again(filter, &counts, err);
    for (size_t i = 0; ok && each != NULL && i < look->findings.count; i++)
        each(context, &look->findings.items[i]);
    pthread_mutex_unlock(&look->lock);
    return ok;
}

struct second_look_counts filter_second_look_counts(struct filter *filter)
{
    const struct second_look *look = filter->second_look;
    return (struct second_look_counts){
        { [LABEL_HAM] = look->waiting[LABEL_HAM], [LABEL_SPAM] = look->waiting[LABEL_SPAM] },
        !look->incomplete
    };
}
