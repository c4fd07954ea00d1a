#include "learn/contributions.h"

#include "base/array.h"

/* Mail with this much of a reported message's text, as from the same template, is affected by it.
 */
#define AFFECTED 0.2

static size_t place_of(const struct contributions *all, size_t index)
{
    size_t place = all->first + index;
    return place < MAX_CONTRIBUTIONS ? place : place - MAX_CONTRIBUTIONS;
}

/* The older ones move up, so the oldest costs nothing to remove. */
static void remove_at(struct contributions *all, size_t at)
{
    array_free(&all->items[place_of(all, at)].change.weights);
    for (; at > 0; at--)
        all->items[place_of(all, at)] = all->items[place_of(all, at - 1)];
    all->first = place_of(all, 1);
    all->count--;
}

void contributions_add(struct contributions *all, const struct contribution *contribution)
{
    if (all->count == MAX_CONTRIBUTIONS)
        remove_at(all, 0);
    struct contribution *added = &all->items[place_of(all, all->count++)];
    struct model_change *change = &added->change;
    *added = *contribution;
    /* It grew by doubling, and grows no more. */
    struct weight_change *fitted =
        change->weights.count == 0
            ? NULL
            : reallocarray(change->weights.items, change->weights.count, sizeof *fitted);
    if (fitted != NULL) {
        change->weights.items = fitted;
        change->weights.capacity = change->weights.count;
    }
}

void contributions_remove(struct contributions *all, int64_t entry)
{
    for (size_t i = all->count; i-- > 0;)
        if (all->items[place_of(all, i)].report.entry == entry)
            remove_at(all, i);
}

void contributions_free(struct contributions *all)
{
    while (all->count > 0)
        remove_at(all, 0);
}

int64_t contributions_confirm(struct contributions *all, const struct report *report, uint64_t user)
{
    const struct outline *message = &report->outline;
    int64_t agrees = 0;
    for (size_t i = all->count; i-- > 0;) {
        struct contribution *other = &all->items[place_of(all, i)];
        if (other->user == user || !other->report.spam ||
            (agrees != 0 && other->confirmed_by != 0) ||
            !(report_has_sender(&other->report, message) ||
              sketch_similarity(&other->report.outline.sketch, &message->sketch) >=
                  SKETCH_NEAR_COPY))
            continue;
        agrees = agrees != 0 ? agrees : other->report.entry;
        if (other->confirmed_by == 0)
            other->confirmed_by = report->entry;
    }
    return agrees;
}

void contributions_unconfirm(struct contributions *all, int64_t entry)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[place_of(all, i)].confirmed_by == entry)
            all->items[place_of(all, i)].confirmed_by = 0;
}

static void withhold(struct withheld *withheld, const struct contribution *one, uint64_t user,
                     double shared)
{
    withheld->changes[withheld->count++] = &one->change;
    /* The cosine of two sets of one size, from the share of their union that both have. */
    if (one->user == user)
        withheld->personal += one->personal_step * 2 * shared / (1 + shared);
}

void contributions_withhold_spam(const struct contributions *all, const struct outline *message,
                                 uint64_t user, bool known, bool only_own,
                                 struct withheld *withheld)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct contribution *one = &all->items[place_of(all, i)];
        if (!one->report.spam || (only_own && one->user != user))
            continue;
        bool awaits_second = one->confirmed_by == 0 && one->user != user;
        double shared = sketch_similarity(&one->report.outline.sketch, &message->sketch);
        bool same_list =
            message->sender.list != 0 && message->sender.list == one->report.outline.sender.list;
        bool affected = shared >= AFFECTED || report_has_sender(&one->report, message);
        if (awaits_second ? affected || same_list
                          : affected && !report_applies(&one->report, message, known))
            withhold(withheld, one, user, shared);
    }
}

void contributions_withhold_ham(const struct contributions *all, const struct outline *message,
                                uint64_t user, struct withheld *withheld)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct contribution *one = &all->items[place_of(all, i)];
        if (one->user == user && !one->report.spam && report_doubts_sender(&one->report, message))
            withhold(withheld, one, user,
                     sketch_similarity(&one->report.outline.sketch, &message->sketch));
    }
}

size_t contributions_bytes(const struct contributions *all)
{
    size_t bytes = 0;
    for (size_t i = 0; i < all->count; i++)
        bytes += sizeof *all->items + all->items[place_of(all, i)].change.weights.capacity *
                                          sizeof(struct weight_change);
    return bytes;
}

bool contributions_save(const struct contributions *all, FILE *out)
{
    bool ok = array_write(&all->count, sizeof all->count, 1, out);
    for (size_t i = 0; ok && i < all->count; i++) {
        const struct model_change *change = &all->items[place_of(all, i)].change;
        ok = array_write(&all->items[place_of(all, i)], sizeof *all->items, 1, out) &&
             array_write(change->weights.items, sizeof(struct weight_change), change->weights.count,
                         out);
    }
    return ok;
}

bool contributions_load(struct contributions *all, FILE *in)
{
    size_t count;
    if (fread(&count, sizeof count, 1, in) != 1 || count > MAX_CONTRIBUTIONS)
        return false;
    for (; all->count < count; all->count++) {
        struct contribution *one = &all->items[place_of(all, all->count)];
        if (fread(one, sizeof *one, 1, in) != 1)
            return false;
        size_t weights = one->change.weights.capacity = one->change.weights.count;
        one->change.weights.items = weights > 3 * TOKENIZE_MAX_FEATURES
                                        ? NULL
                                        : array_read(sizeof(struct weight_change), weights, in);
        if (one->change.weights.items == NULL)
            return false;
    }
    return true;
}
