/* The spool, as chaffd-hook writes it. chaffd reads it, or on another host the hook itself.
 *
 * Like Postfix's maildrop, chaffd's is a folder that anyone can add to and only chaffd can list.
 * Sticky, it keeps users from each other's files; setgid, it gives each file chaffd's group. The
 * kernel records a file's owner, so the writer needs no secret.
 *
 * A file is the line "chaffd-report-1 KIND LENGTH USER" and then LENGTH bytes of message. It is
 * written as a draft, and renamed to "report-NANOSECONDS-RANDOM", so that names sort by age. */
#ifndef DAEMON_DOVECOT_FORMAT_H
#define DAEMON_DOVECOT_FORMAT_H
#include "filter/filter.h"

#define SPOOL_FOLDER_MODE 03733
#define SPOOL_FILE_MODE 0640
#define SPOOL_MAGIC "chaffd-report-1"
#define SPOOL_REPORT_PREFIX "report-"
#define SPOOL_MAX_MESSAGE (256L * 1024 * 1024)
#define SPOOL_HEAD_SIZE (USER_SIZE + 64)
#define SPOOL_STALE_SECONDS 3600 /* after which a draft is removed */

/* The name is also the hook's action. The rest is as in struct feedback_request. */
struct report_kind {
    const char *name;
    enum label label;
    enum source source;
    bool if_junked;
};

/* NULL if there is none of that name. */
const struct report_kind *report_kind_find(struct span name);

struct spool_head {
    const struct report_kind *kind;
    char user[USER_SIZE];  /* as claimed */
    int64_t start, length; /* of the message */
};

/* Takes the start of a file. False if that is not a report's. */
bool spool_head_parse(struct span bytes, struct spool_head *head);
#endif
