/* Learns, oldest first and on a thread of its own, the reports that chaffd-hook left in hook.spool
 * while chaffd could not take them. Every call is safe on any thread. */
#ifndef DAEMON_DOVECOT_SPOOL_H
#define DAEMON_DOVECOT_SPOOL_H
#include "filter/filter.h"

struct spool;

/* Makes the folder if it is missing. With hook.spool unset, the spool is always empty. Call it
 * after dropping privileges, and close it before the filter. NULL may be closed. */
struct spool *spool_open(struct filter *filter, const struct config *config, struct error *err);
void spool_close(struct spool *spool);

/* Call it before taking feedback, so that a report does not overtake an older one. While spooled
 * reports wait, it fails with ERROR_UNAVAILABLE: at once for the hook, which then spools its own
 * behind them, and for others only if learning them takes more than a few seconds. */
bool spool_await_older(struct spool *spool, bool from_hook, struct error *err);

/* Removes the waiting reports of a resolved user. Call it before erasing them from the filter. */
bool spool_erase(struct spool *spool, const char *user, struct error *err);

struct spool_stats {
    int64_t waiting;
    int64_t oldest;  /* when that report was made; 0 if none waits */
    int64_t refused; /* since start-up: damaged, or from a uid that may not speak for the user */
};

/* The first lists the folder. The second waits for no disk, and is as of the last listing, which
 * the spool's thread makes after each round. */
void spool_stats(struct spool *spool, struct spool_stats *stats);
void spool_last_stats(struct spool *spool, struct spool_stats *stats);
#endif
