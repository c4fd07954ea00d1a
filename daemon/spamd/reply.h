/* Writes the replies of the spamd protocol. It does no I/O. */
#ifndef DAEMON_SPAMD_REPLY_H
#define DAEMON_SPAMD_REPLY_H
#include "daemon/spamd/request.h"

#define SPAMD_PONG "SPAMD/1.5 0 PONG\r\n"

/* Whether the reply repeats the message, or part of it. */
bool spamd_reply_needs_message(const struct spamd_request *request);

/* Appends the reply to a scan, all but the returned part of `message`, which must follow it. */
struct span spamd_reply_verdict(struct buf *out, const struct spamd_request *request,
                                const struct scan_result *result,
                                const struct config_policy *policy, struct span message);

void spamd_reply_tell(struct buf *out, enum outcome outcome);
void spamd_reply_error(struct buf *out, const struct spamd_request *request,
                       const struct error *err);
#endif
