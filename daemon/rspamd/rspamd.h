/* The part of Rspamd's HTTP protocol that rspamc and opensmtpd-filter-rspamd speak. */
#ifndef DAEMON_RSPAMD_RSPAMD_H
#define DAEMON_RSPAMD_RSPAMD_H
#include "daemon/http/request.h"

handler_fn handle_rspamd_check, handle_rspamd_spam, handle_rspamd_ham, handle_rspamd_stat,
    handle_rspamd_ping;

/* Takes a header as the parameter that it stands for, if any. The value must outlast the request.
 */
bool rspamd_read_header(struct request *request, const char *name, const char *value,
                        struct error *err);

/* Adds to the error of a scan what to do with the mail, since some clients ignore the status. Only
 * mail that chaffd was too busy for can pass unjudged. On the loop thread. */
void rspamd_add_fallback(const struct request *request, bool busy, json_t *answer);
#endif
