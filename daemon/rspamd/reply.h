/* Writes the JSON that answers a scan. Each call gives NULL on failure. */
#ifndef DAEMON_RSPAMD_REPLY_H
#define DAEMON_RSPAMD_REPLY_H
#include <jansson.h>

#include "daemon/core/header_edits.h"

/* {NAME: 0} for each spelling of a forged header, as opensmtpd-filter-rspamd removes by exact name.
 * It fails if there is one that it cannot name. */
json_t *rspamd_removals(const struct header_edits *edits);

/* These two take over `removals`. The first is for mail that passes unjudged. */
json_t *rspamd_reply_skipped(json_t *removals);
json_t *rspamd_reply_verdict(json_t *removals, const struct header_edits *edits,
                             const struct scan_result *result, const char *message_id,
                             const char *reject_text);
#endif
