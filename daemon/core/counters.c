#include "daemon/core/counters.h"

#include <math.h>

#include "base/when.h"

const double latency_bounds[LATENCY_BOUNDS] = { 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
                                                0.025,   0.05,   0.1,   0.25,   1,     5 };

void counters_add_scan(struct counters *counters, enum channel channel, enum verdict verdict,
                       double began)
{
    double seconds = when_monotonic() - began;
    size_t bucket = 0;
    while (bucket < LATENCY_BOUNDS && seconds > latency_bounds[bucket])
        bucket++;
    counters->scans[channel][verdict]++;
    counters->latency[bucket]++;
    counters->latency_sum += seconds;
}

int64_t counters_scans(const struct counters *counters)
{
    int64_t total = 0;
    for (size_t i = 0; i <= LATENCY_BOUNDS; i++)
        total += counters->latency[i];
    return total;
}

double counters_latency_quantile(const struct counters *counters, double share)
{
    int64_t total = counters_scans(counters), within = 0;
    if (total == 0)
        return 0;
    for (size_t i = 0; i < LATENCY_BOUNDS; i++) {
        within += counters->latency[i];
        if ((double)within >= share * (double)total)
            return latency_bounds[i];
    }
    return INFINITY;
}
