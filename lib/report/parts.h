/* What the reports share among themselves. Functions that take a json_t take over its reference,
 * and accept the NULL of a failed allocation, so that a report checks once, at its end. */
#ifndef REPORT_PARTS_H
#define REPORT_PARTS_H
#include "filter/query.h"
#include "report/report.h"

/* The members of both objects. */
json_t *report_merge(json_t *object, json_t *more);

/* On failure, releases the array and leaves NULL in its place. Says whether it lives. */
bool report_append(json_t **array, json_t *item);

/* Passes a report on, and fills in the error if it is NULL. */
json_t *report_finish(json_t *report, struct error *err);

/* LABEL, or null. */
json_t *report_label(enum label label);

/* NULL for everyone. */
const char *scope_user(const struct report_scope *scope);

/* Refuses a scope that is everyone's without being the admin's. */
bool scope_check(const struct report_scope *scope, struct error *err);

/* The SCAN of scans.h. */
json_t *scan_json(struct filter *filter, const struct report_scope *scope,
                  const struct scan_record *record);

/* The ENTRY of entries.h, for feedback. The sample may be NULL. */
json_t *feedback_json(struct filter *filter, const struct entry *entry,
                      const struct sample *sample);

/* Whether this feedback is the label in force for its user and message. */
bool feedback_is_current(struct filter *filter, const struct entry *entry);
#endif
