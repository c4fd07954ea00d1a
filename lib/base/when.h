/* Points and spans of time as people type them. Times are seconds since 1970. */
#ifndef BASE_WHEN_H
#define BASE_WHEN_H
#include <stdint.h>

#include "base/error.h"
#include "base/span.h"

#define WHEN_HOUR INT64_C(3600)
#define WHEN_DAY INT64_C(86400)

/* A stored time that is further ahead than this came from a wrong clock. */
#define WHEN_CLOCKS_DIFFER WHEN_HOUR
#define WHEN_TEXT_SIZE 32

/* A whole number with a unit: 90s, 15m, 12h, 3d, 2w or 1y. A bare 0 needs none. */
bool when_parse_duration(struct span text, int64_t *seconds, struct error *err);

/* 2026-12-24, 2026-12-24T18:30[:05][Z|+01:00] (or with a space), seconds since 1970, or a duration
 * before `now`. Without a zone the time is local. */
bool when_parse(struct span text, int64_t now, int64_t *time, struct error *err);

/* As 2026-12-24T17:30:05Z. Returns out. */
const char *when_format(int64_t time, char out[WHEN_TEXT_SIZE]);

/* Seconds from a clock that never steps, for measuring. */
double when_monotonic(void);
#endif
