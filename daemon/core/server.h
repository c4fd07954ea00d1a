/* What the protocols share. It belongs to the loop thread: a worker uses only `filter`,
 * `stopping` and the spool, and gets copies of any settings that it needs. */
#ifndef DAEMON_CORE_SERVER_H
#define DAEMON_CORE_SERVER_H
#include <event2/event.h>
#include <stdatomic.h>

#include "daemon/core/counters.h"
#include "filter/filter.h"

struct server {
    struct event_base *base;
    struct filter *filter;
    struct config config; /* replaced on reload */
    struct workers *workers;
    struct intakes *intakes;
    struct connections *connections; /* of the milter and spamd */
    struct spool *spool;
    /* Called before feedback is learned, so that it does not overtake older, spooled reports. */
    bool (*await_older)(struct spool *spool, bool from_hook, struct error *err);
    struct counters counters;
    int64_t started;      /* seconds since 1970 */
    atomic_bool stopping; /* finish what is under way, and begin nothing new */
};

/* event_free() for an event that may be NULL. */
static inline void event_release(struct event *event)
{
    if (event != NULL)
        event_free(event);
}
#endif
