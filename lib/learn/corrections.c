#include "learn/corrections.h"

#include <math.h>

#include "base/array.h"

#define NEWER_WINS_WITHIN 0.15
#define GROWS_BY 4

static void remove_at(struct corrections *corrections, size_t at)
{
    corrections->count--;
    memmove(&corrections->items[at], &corrections->items[at + 1],
            (corrections->count - at) * sizeof *corrections->items);
}

bool corrections_add(struct corrections *corrections, const struct report *report)
{
    if (corrections->count == MAX_CORRECTIONS)
        remove_at(corrections, 0);
    /* Little room to spare, since thousands of users have a few each. */
    size_t room = (corrections->count / GROWS_BY + 1) * GROWS_BY;
    struct report *items = reallocarray(corrections->items, room, sizeof *items);
    if (items == NULL)
        return false;
    items[corrections->count++] = *report;
    corrections->items = items;
    return true;
}

void corrections_remove(struct corrections *corrections, int64_t entry)
{
    for (size_t i = corrections->count; i-- > 0;)
        if (corrections->items[i].entry == entry)
            remove_at(corrections, i);
}

static double with_head_start(double similarity)
{
    return similarity < SKETCH_NEAR_COPY ? similarity : similarity + NEWER_WINS_WITHIN;
}

/* A spam correction wins if it beats every ham correction. Each pair is compared by itself, so that
 * a further report can only ever move the result towards its own label. */
struct nearest_correction corrections_nearest(const struct corrections *corrections,
                                              const struct outline *message, bool known)
{
    double similarity[MAX_CORRECTIONS], older_ham[MAX_CORRECTIONS];
    double best[2] = { SKETCH_UNRELATED, SKETCH_UNRELATED }, newer_ham = 0;
    int64_t entry[2] = { 0 };
    for (size_t i = 0; i < corrections->count; i++) {
        const struct report *report = &corrections->items[i];
        similarity[i] = report_similarity(report, message, known);
        older_ham[i] = best[false];
        if (!report->spam && similarity[i] >= best[false]) {
            best[false] = similarity[i];
            entry[false] = report->entry;
        }
    }
    for (size_t i = corrections->count; i-- > 0;) {
        if (!corrections->items[i].spam) {
            newer_ham = fmax(newer_ham, with_head_start(similarity[i]));
        } else if (similarity[i] > fmax(best[true], newer_ham) &&
                   with_head_start(similarity[i]) >= older_ham[i]) {
            best[true] = similarity[i];
            entry[true] = corrections->items[i].entry;
        }
    }
    bool spam = entry[true] != 0;
    return (struct nearest_correction){ fmin(1, (best[spam] - SKETCH_UNRELATED) /
                                                    (SKETCH_NEAR_COPY - SKETCH_UNRELATED)),
                                        spam, entry[spam] };
}

bool corrections_save(const struct corrections *corrections, FILE *out)
{
    return array_write(corrections->items, sizeof *corrections->items, corrections->count, out);
}

bool corrections_load(struct corrections *corrections, FILE *in)
{
    corrections->items = corrections->count > MAX_CORRECTIONS
                             ? NULL
                             : array_read(sizeof *corrections->items, corrections->count, in);
    return corrections->count == 0 || corrections->items != NULL;
}
