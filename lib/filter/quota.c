#include "filter/quota.h"

#include "filter/internal.h"
#include "filter/query.h"

/* One whose room is used up must still be able to sign in, to read their mail and take reports
 * back. */
#define SESSION_ROOM_FACTOR 2

bool quota_allows(struct filter *filter, const char *user, enum addition addition,
                  struct error *err)
{
    if (user[0] == '\0' || user[0] == '@')
        return true;
    struct ledger_usage used;
    if (!ledger_usage(writer_store(filter->writer), user, filter_now(filter), &used, err))
        return false;
    struct settings *settings = state_settings(filter->core.state);
    int64_t reports = settings->config.users.daily_reports, bytes = settings->config.users.max_size;
    settings_release(settings);

    if (addition == ADD_REPORT && used.reports >= reports)
        return error_set(err, ERROR_TOO_LARGE,
                         "%s has made %lld reports today (users.daily_reports)", user,
                         (long long)reports);
    return used.bytes < bytes * (addition == ADD_SESSION ? SESSION_ROOM_FACTOR : 1) ||
           error_set(err, ERROR_TOO_LARGE,
                     "the reports and settings of %s take all of their %lld KB (users.max_size)",
                     user, (long long)bytes >> 10);
}
