/* What a client says about the SMTP session and envelope of a message. Start from { 0 }. */
#ifndef DAEMON_CORE_SMTP_INFO_H
#define DAEMON_CORE_SMTP_INFO_H
#include "filter/filter.h"

#define SMTP_MAX_LENGTH 400 /* longer values are cut; RFC 5321 allows 320 */

enum smtp_field {
    SMTP_CLIENT_ADDRESS,
    SMTP_CLIENT_NAME,
    SMTP_HELO,
    SMTP_MAIL_FROM,
    SMTP_QUEUE_ID,
    SMTP_LOGIN, /* the name that SMTP AUTH proved */
    SMTP_FIELD_COUNT
};

struct smtp_info {
    struct buf values[SMTP_FIELD_COUNT];
    struct buf recipients; /* each with a NUL after it */
    size_t recipient_count;
    bool has_user;
    const char *conflict; /* a request header that came with two values */
};

/* Values end at a NUL. NULL unsets the field. So does "", but for a sender it means "<>". */
void smtp_info_set(struct smtp_info *smtp, enum smtp_field field, struct span value);

/* NULL if it is unset. */
const char *smtp_info_get(const struct smtp_info *smtp, enum smtp_field field);

/* Keeps one more than MAX_RECIPIENTS, so that the filter sees the limit passed. */
void smtp_info_add_recipient(struct smtp_info *smtp, struct span address);

/* Makes this user, unless the name is empty, the only recipient. Later ones are ignored. */
void smtp_info_set_user(struct smtp_info *smtp, struct span name);
void smtp_info_clear_recipients(struct smtp_info *smtp);

/* Takes a request header of Rspamd's, which Exim also sends to the spamd listener. */
void smtp_info_read_rspamd(struct smtp_info *smtp, struct span name, struct span value);

/* Fails over a conflict, and if memory ran out, so that something is missing. */
bool smtp_info_check(const struct smtp_info *smtp, struct error *err);

void smtp_info_copy(struct smtp_info *to, const struct smtp_info *from);
void smtp_info_free(struct smtp_info *smtp);
#endif
