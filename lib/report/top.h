/* The features that best tell spam from ham. They quote everyone's mail: for the admin only. */
#ifndef REPORT_TOP_H
#define REPORT_TOP_H
#include "report/ranking.h"
#include "report/report.h"

#define TOP_DEFAULT_LIMIT 30
#define TOP_MAX_COUNTED 500000 /* features; there the rarest are dropped, down to half */

/* Ranks over the newest labelled messages. A limit of 0 is the default; one past REPORT_MAX_PAGE
 * is ERROR_INVALID.
 *
 * {"by": its name in ranking_names, "messages": {"spam", "ham"},
 *  "items": [{"name", "value", "spam", "ham": messages that have it, "leans": LABEL}]} */
json_t *report_top(struct filter *filter, enum criterion by, size_t limit, struct error *err);
#endif
