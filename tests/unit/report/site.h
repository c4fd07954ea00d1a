/* A real filter in the test's scratch folder, on a simulated clock. */
#ifndef TESTS_REPORT_SITE_H
#define TESTS_REPORT_SITE_H
#include <jansson.h>

#include "filter/filter.h"
#include "tests/unit/unit.h"

#define NEW_YEAR INT64_C(1767225600) /* 2026-01-01T00:00:00Z */

extern _Atomic int64_t site_now;

struct filter *site_open(void);
void site_scan(struct filter *filter, const char *user, const char *message);
void site_teach(struct filter *filter, const char *user, enum label label, const char *message);

/* A member that must be an integer. */
json_int_t member(const json_t *object, const char *name);
#endif
