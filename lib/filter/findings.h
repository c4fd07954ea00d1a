/* One search for delivered mail whose verdict recent reports have changed. */
#ifndef FILTER_FINDINGS_H
#define FILTER_FINDINGS_H
#include "base/array.h"
#include "filter/sweep.h"

typedef ARRAY_OF(struct finding) finding_list;

/* Fills an empty list, by campaign, user and id. Free it even after a failure. */
bool findings_search(struct filter *filter, finding_list *findings, bool *complete,
                     struct error *err);
#endif
