/* Does to the bytes of a message what the milter asks an MTA to do. */
#ifndef DAEMON_SPAMD_REWRITE_H
#define DAEMON_SPAMD_REWRITE_H
#include "filter/filter.h"

/* Appends the header, with its empty line, to out: forged verdicts gone, ours added and the Subject
 * tagged if that is due. Returns the body, which is never changed. */
struct span spamd_rewrite(struct buf *out, struct span message, const struct scan_result *result,
                          const struct config_policy *policy);
#endif
