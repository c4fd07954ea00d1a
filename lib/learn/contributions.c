#include "learn/contributions.h"

#include "base/array.h"

/* Mail with this much of a reported message's text, as from the same template, is affected by it.
 */
#define AFFECTED 0.2

static void remove_at(struct contributions *all, size_t at)
{
    array_free(&all->items[at].change.weights);
    all->count--;
    memmove(&all->items[at], &all->items[at + 1], (all->count - at) * sizeof *all->items);
}

void contributions_add(struct contributions *all, const struct contribution *contribution)
{
    if (all->count == MAX_CONTRIBUTIONS)
        remove_at(all, 0);
    struct model_change *change = &all->items[all->count].change;
    all->items[all->count++] = *contribution;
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
        if (all->items[i].report.entry == entry)
            remove_at(all, i);
}

void contributions_free(struct contributions *all)
{
    while (all->count > 0)
        remove_at(all, all->count - 1);
}

int64_t contributions_confirm(struct contributions *all, const struct report *report, uint64_t user)
{
    const struct outline *message = &report->outline;
    int64_t agrees = 0;
    for (size_t i = 0; i < all->count; i++) {
        struct contribution *other = &all->items[i];
        if (other->user == user || !other->report.spam ||
            !(report_has_sender(&other->report, message) ||
              sketch_similarity(&other->report.outline.sketch, &message->sketch) >=
                  SKETCH_NEAR_COPY))
            continue;
        agrees = other->report.entry;
        if (other->confirmed_by == 0)
            other->confirmed_by = report->entry;
    }
    return agrees;
}

void contributions_unconfirm(struct contributions *all, int64_t entry)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].confirmed_by == entry)
            all->items[i].confirmed_by = 0;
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
                                 uint64_t user, bool known, struct withheld *withheld)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct contribution *one = &all->items[i];
        if (!one->report.spam)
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
        const struct contribution *one = &all->items[i];
        if (one->user == user && !one->report.spam && report_doubts_sender(&one->report, message))
            withhold(withheld, one, user,
                     sketch_similarity(&one->report.outline.sketch, &message->sketch));
    }
}

size_t contributions_bytes(const struct contributions *all)
{
    size_t bytes = 0;
    for (size_t i = 0; i < all->count; i++)
        bytes += sizeof all->items[i] +
                 all->items[i].change.weights.capacity * sizeof(struct weight_change);
    return bytes;
}

bool contributions_save(const struct contributions *all, FILE *out)
{
    bool ok = array_write(&all->count, sizeof all->count, 1, out);
    for (size_t i = 0; ok && i < all->count; i++) {
        const struct model_change *change = &all->items[i].change;
        ok = array_write(&all->items[i], sizeof all->items[i], 1, out) &&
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
        struct contribution *one = &all->items[all->count];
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
