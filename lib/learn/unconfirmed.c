#include "learn/unconfirmed.h"

#include <string.h>

static void remove_at(struct unconfirmed_reports *reports, size_t at)
{
    reports->count--;
    memmove(&reports->items[at], &reports->items[at + 1],
            (reports->count - at) * sizeof *reports->items);
}

void unconfirmed_add(struct unconfirmed_reports *reports, const struct unconfirmed_report *report)
{
    if (reports->count == MAX_UNCONFIRMED)
        remove_at(reports, 0);
    reports->items[reports->count++] = *report;
}

void unconfirmed_withdraw(struct unconfirmed_reports *reports, int64_t entry)
{
    for (size_t i = reports->count; i-- > 0;)
        if (reports->items[i].entry == entry)
            remove_at(reports, i);
}

static bool is_by_another_on(const struct unconfirmed_report *report, const struct sketch *sketch,
                             uint64_t user)
{
    return report->user != user && (sketch_same_sender(&report->sketch, sketch) ||
                                    sketch_similarity(&report->sketch, sketch) >= SKETCH_NEAR_COPY);
}

bool unconfirmed_covers(const struct unconfirmed_reports *reports, const struct sketch *sketch,
                        uint64_t user)
{
    for (size_t i = 0; i < reports->count; i++)
        if (is_by_another_on(&reports->items[i], sketch, user))
            return true;
    return false;
}

bool unconfirmed_confirm(struct unconfirmed_reports *reports, const struct sketch *sketch,
                         uint64_t user)
{
    uint64_t before = reports->count;
    for (size_t i = reports->count; i-- > 0;)
        if (is_by_another_on(&reports->items[i], sketch, user))
            remove_at(reports, i);
    return reports->count < before;
}
