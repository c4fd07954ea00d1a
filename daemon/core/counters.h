/* What the daemon has done since it started. For the loop thread only. */
#ifndef DAEMON_CORE_COUNTERS_H
#define DAEMON_CORE_COUNTERS_H
#include "base/verdict.h"

#define LATENCY_BOUNDS 12

/* Rising, in seconds. */
extern const double latency_bounds[LATENCY_BOUNDS];

struct counters {
    int64_t scans[CHANNEL_COUNT][VERDICT_COUNT];
    int64_t unjudged[CHANNEL_COUNT]; /* for load, time or memory */
    /* Scans that took more than the bound before and at most their own; the last has no bound. */
    int64_t latency[LATENCY_BOUNDS + 1];
    double latency_sum;
    int64_t protocol_errors[CHANNEL_COUNT];
    int64_t connections[CHANNEL_COUNT]; /* open now; each protocol keeps its own */
    int64_t refused_connections;
};

/* `began` is when_monotonic() at the message's last byte. */
void counters_add_scan(struct counters *counters, enum channel channel, enum verdict verdict,
                       double began);

int64_t counters_scans(const struct counters *counters);
/* The bound within which this share of scans ended: 0 without scans, infinity past the last. */
double counters_latency_quantile(const struct counters *counters, double share);
#endif
