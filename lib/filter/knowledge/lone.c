#include "filter/knowledge/lone.h"

#include <string.h>

static void remove_at(struct lone_reports *reports, size_t at)
{
    reports->count--;
    memmove(&reports->items[at], &reports->items[at + 1],
            (reports->count - at) * sizeof *reports->items);
}

void lone_add(struct lone_reports *reports, const struct lone_report *report)
{
    if (reports->count == MAX_LONE_REPORTS)
        remove_at(reports, 0);
    reports->items[reports->count++] = *report;
}

void lone_withdraw(struct lone_reports *reports, int64_t entry)
{
    for (size_t i = reports->count; i-- > 0;)
        if (reports->items[i].entry == entry)
            remove_at(reports, i);
}

static bool is_anothers_on(const struct lone_report *report, const struct sketch *sketch,
                           uint64_t person)
{
    return report->person != person &&
           (sketch_same_sender(&report->sketch, sketch) ||
            sketch_similarity(&report->sketch, sketch) >= SKETCH_NEAR_COPY);
}

bool lone_covers(const struct lone_reports *reports, const struct sketch *sketch, uint64_t person)
{
    for (size_t i = 0; i < reports->count; i++)
        if (is_anothers_on(&reports->items[i], sketch, person))
            return true;
    return false;
}

bool lone_confirm(struct lone_reports *reports, const struct sketch *sketch, uint64_t person)
{
    uint64_t before = reports->count;
    for (size_t i = reports->count; i-- > 0;)
        if (is_anothers_on(&reports->items[i], sketch, person))
            remove_at(reports, i);
    return reports->count < before;
}
