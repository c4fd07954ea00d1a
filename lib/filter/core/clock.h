/* The time of day, guarded against a system clock that is wrong for a while.
 *
 * A step of the system clock is believed only once it has lasted a hundredth of its size, and at
 * most an hour. Until then the time runs on as if there had been no step. The time for which chaffd
 * was stopped counts as a step too. That one is usually right, so the system's time is given
 * meanwhile, but it is not certain. */
#ifndef FILTER_CORE_CLOCK_H
#define FILTER_CORE_CLOCK_H
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Start from { 0 }. The members are private. */
struct clock {
    _Atomic int64_t booted; /* the time of day at which the host started, as believed */
    atomic_bool certain;
    int64_t step, step_seen; /* that is not believed yet, and the uptime when it came */
};

/* `last` is the latest certain time of an earlier run, or 0. */
void clock_start(struct clock *clock, int64_t last);

/* Notices and logs steps. One thread calls it, about once a second. */
void clock_check(struct clock *clock);

/* These two are for any thread. */

/* Seconds since 1970. */
int64_t clock_now(const struct clock *clock);

/* Until it is, nothing may be deleted or learned for its age. Once true, it stays true. */
bool clock_is_certain(const struct clock *clock);
#endif
