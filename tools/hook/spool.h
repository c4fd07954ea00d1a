/* The hook's side of the spool, whose files daemon/dovecot/format.h describes. */
#ifndef HOOK_SPOOL_H
#define HOOK_SPOOL_H
#include "base/buf.h"
#include "tools/hook/post.h"

/* Reads to the end, or until it has more than `limit` bytes. On failure errno says why. */
bool read_all(int fd, struct buf *out, size_t limit);

/* Leaves a report. True once it is on disk; otherwise errno says why, and nothing is left. */
bool spool_add(const char *spool, const struct report_kind *kind, const char *user,
               struct span message);

/* Whether the hook itself may send what is in this folder; if not, it logs why. The token speaks
 * for every user, so a folder that anyone can write to does not qualify. */
bool spool_is_private(const char *spool);

enum spool_state {
    SPOOL_EMPTY,
    SPOOL_WAITING, /* time ran out, or another hook is sending */
    SPOOL_STALLED, /* a report could not be sent or removed, and the reason is logged */
};

/* Sends the reports of a private spool, oldest first: all for a patient server, and otherwise for a
 * second. Those that chaffd refuses for good are logged and removed. */
enum spool_state spool_send(const char *spool, const struct server *server);
#endif
