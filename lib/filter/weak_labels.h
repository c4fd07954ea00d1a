/* The weak labels of one run of inference.c: collected within their quotas, then taught. */
#ifndef FILTER_WEAK_LABELS_H
#define FILTER_WEAK_LABELS_H
#include "filter/internal.h"
#include "store/history.h"

/* A larger sample teaches nothing, so silence.max_entries bounds the bytes too. */
#define WEAK_MAX_BYTES 16384

struct weak_labels {
    struct filter *filter;
    size_t room; /* for the caller to set */
    struct map labels, quota;
    size_t of_source[SOURCE_COUNT];
};

struct weak_labels weak_labels_start(struct filter *filter);
void weak_labels_free(struct weak_labels *weak);

/* Whether its message could get one: it has no label yet, and its sample is of a fitting size. */
bool weak_labels_open_to(const struct weak_labels *weak, const struct learned *learned,
                         const struct scan_record *scan);

/* Adds a copy of the request, if there is room, it is within its quotas, and nothing that has
 * happened to the scan's message since speaks against it. */
void weak_labels_offer(struct weak_labels *weak, const struct feedback_request *request,
                       const struct features *features, const struct scan_record *scan);

/* Teaches them, in one batch for each source. Each batch's entry gets the members of `progress`.
 * Inside a revision. */
bool weak_labels_teach(struct weak_labels *weak, json_t *progress, struct error *err);
#endif
