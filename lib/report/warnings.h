/* Decides what the postmaster should hear of. */
#ifndef REPORT_WARNINGS_H
#define REPORT_WARNINGS_H
#include "base/when.h"
#include "filter/outgoing.h"
#include "report/report.h"

#define WARN_FREE_BYTES (INT64_C(256) << 20) /* or less than the database, which a backup needs */
#define WARN_QUIET_TIME (7 * WHEN_DAY)       /* without feedback */
#define WARN_HISTORY_FULL_TIME WHEN_DAY      /* after the last scan went for lack of room */
#define WARN_USER_FULL_PERCENT 90            /* of users.max_size */
#define WARN_NODE_LAG 1000                   /* entries */
#define WARN_MAX_CONTRARIANS 10              /* that are named */
#define WARN_MAX_ALARMS 10

struct site_facts {
    int64_t now;
    const struct config *config;
    struct filter_status status;
    const char *read_error; /* NULL if the store could be read */
    struct store_usage usage;
    size_t nodes_behind; /* by WARN_NODE_LAG or more */
    char contrarians[WARN_MAX_CONTRARIANS][USER_SIZE];
    size_t contrarian_count;
    alarm_list alarms;
    enum outgoing_policy outgoing; /* what becomes of those logins' mail */
};

/* The "warnings" of STATS, the gravest first. */
json_t *warnings_json(const struct site_facts *facts);
#endif
