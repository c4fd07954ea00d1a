#include "filter/core/clock.h"

#include <stdlib.h>
#include <time.h>

#include "base/log.h"
#include "base/when.h"

#define SMALL_STEP 60 /* seconds; it is followed at once */
#define WAIT_ONE_IN 100
#define MAX_WAIT WHEN_HOUR

/* It never steps, and runs on while the host is suspended. */
static int64_t uptime(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

static int64_t wait_for(int64_t step)
{
    int64_t wait = llabs(step) / WAIT_ONE_IN;
    return wait < MAX_WAIT ? wait : MAX_WAIT;
}

void clock_start(struct clock *clock, int64_t last)
{
    clock->booted = (last != 0 ? last : time(NULL)) - uptime();
    clock_check(clock);
}

static void note_step(struct clock *clock, int64_t step, int64_t up)
{
    clock->step = step;
    clock->step_seen = up;
    if (clock->certain || step < 0)
        log_event(LOG_LEVEL_WARNING, "clock_stepped", "seconds=%lld believed_in=%lld warning=%s",
                  (long long)step, (long long)wait_for(step), "check the system's clock");
    else
        log_event(LOG_LEVEL_INFO, "downtime", "seconds=%lld believed_in=%lld", (long long)step,
                  (long long)wait_for(step));
}

void clock_check(struct clock *clock)
{
    int64_t up = uptime(), booted = time(NULL) - up, step = booted - clock->booted;
    if (llabs(step) > SMALL_STEP) {
        if (clock->step == 0 || llabs(step - clock->step) > SMALL_STEP)
            note_step(clock, step, up);
        if (up - clock->step_seen < wait_for(step))
            return;
    }
    if (clock->step != 0)
        log_event(LOG_LEVEL_INFO, "clock_settled", "seconds=%lld", (long long)step);
    clock->step = 0;
    clock->booted = booted;
    clock->certain = true;
}

int64_t clock_now(const struct clock *clock)
{
    /* Read before the time, so that a doubtful time is never given as a certain one. */
    bool certain = clock->certain;
    int64_t system = time(NULL), steady = clock->booted + uptime();
    return certain && llabs(system - steady) > SMALL_STEP ? steady : system;
}

bool clock_is_certain(const struct clock *clock)
{
    return clock->certain;
}
