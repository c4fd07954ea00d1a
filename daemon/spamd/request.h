/* Reads the head of a spamd request, or of Exim's RSPAMC variant of it. It does no I/O. */
#ifndef DAEMON_SPAMD_REQUEST_H
#define DAEMON_SPAMD_REQUEST_H
#include "daemon/core/smtp_info.h"

#define SPAMD_MAX_LINE 8192
#define SPAMD_MAX_LINES 60000 /* Exim sends one for each recipient, and allows 50,000 */

enum spamd_verb {
    SPAMD_CHECK,
    SPAMD_SYMBOLS,
    SPAMD_REPORT,
    SPAMD_REPORT_IFSPAM,
    SPAMD_PROCESS,
    SPAMD_HEADERS,
    SPAMD_PING,
    SPAMD_SKIP,
    SPAMD_TELL,
    SPAMD_VERB_COUNT
};

/* Start from { 0 }. */
struct spamd_request {
    bool complete; /* the message, if any, comes next */
    enum spamd_verb verb;
    bool rspamc;
    int64_t minor_version;
    bool has_length; /* otherwise the message lasts until the client stops sending */
    int64_t length;
    enum label label;      /* of TELL */
    struct smtp_info smtp; /* spamc's User is the recipient */

    struct buf line;
    size_t lines;
    bool set_local, remove_local;
};

/* Takes bytes off *input until it is empty or the head is complete. */
bool spamd_request_read(struct spamd_request *request, struct span *input, struct error *err);

void spamd_request_free(struct spamd_request *request);
#endif
