/* What the front ends share. All of it belongs to the loop thread: a worker uses only `filter`,
 * and gets copies of any settings that it needs. */
#ifndef DAEMON_CORE_SERVER_H
#define DAEMON_CORE_SERVER_H
#include <event2/event.h>

#include "daemon/core/counters.h"
#include "filter/filter.h"

struct server {
    struct event_base *base;
    struct filter *filter;
    struct config config; /* replaced on reload */
    struct workers *workers;
    struct intakes *intakes;
    struct connections *connections; /* of the milter and spamd */
    struct spool *spool;             /* workers may use it too */
    struct counters counters;
    int64_t started; /* seconds since 1970 */
    bool stopping;   /* finish what is under way, and begin nothing new */
};
#endif
