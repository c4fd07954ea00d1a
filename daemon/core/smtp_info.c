#include "daemon/core/smtp_info.h"

#include "base/text.h"

static void add_value(struct buf *out, struct span value)
{
    value = span_cut(&value, '\0');
    buf_add(out, value.data, value.len < SMTP_MAX_LENGTH ? value.len : SMTP_MAX_LENGTH);
    buf_add_char(out, '\0');
}

void smtp_info_set(struct smtp_info *smtp, enum smtp_field field, struct span value)
{
    buf_clear(&smtp->values[field]);
    if (value.data == NULL)
        return;
    if (field == SMTP_MAIL_FROM && span_find(value, '\0') == 0)
        value = span_of("<>");
    if (value.len > 0)
        add_value(&smtp->values[field], value);
}

const char *smtp_info_get(const struct smtp_info *smtp, enum smtp_field field)
{
    const struct buf *value = &smtp->values[field];
    return value->len > 1 && !value->failed ? value->data : NULL;
}

void smtp_info_add_recipient(struct smtp_info *smtp, struct span address)
{
    if (smtp->has_user || smtp->recipient_count > MAX_RECIPIENTS)
        return;
    add_value(&smtp->recipients, address);
    smtp->recipient_count++;
}

void smtp_info_clear_recipients(struct smtp_info *smtp)
{
    buf_free(&smtp->recipients);
    smtp->recipient_count = 0;
    smtp->has_user = false;
}

void smtp_info_set_user(struct smtp_info *smtp, struct span name)
{
    if (name.len == 0)
        return;
    smtp_info_clear_recipients(smtp);
    smtp_info_add_recipient(smtp, name);
    smtp->has_user = true;
}

/* Commas separate them, except between quotation marks or angle brackets. */
static void add_recipients(struct smtp_info *smtp, struct span list)
{
    while (list.len > 0) {
        size_t len = 0;
        for (bool quoted = false, bracketed = false;
             len < list.len && (quoted || bracketed || list.data[len] != ','); len++) {
            char c = list.data[len];
            len += quoted && c == '\\';
            quoted ^= c == '"';
            bracketed = quoted ? bracketed : c == '<' || (bracketed && c != '>');
        }
        struct span address = span_trim(span_take(&list, len));
        span_take(&list, 1);
        if (address.len > 0)
            smtp_info_add_recipient(smtp, address);
    }
}

void smtp_info_read_rspamd(struct smtp_info *smtp, struct span name, struct span value)
{
    static const char *const names[SMTP_FIELD_COUNT] = {
        [SMTP_CLIENT_ADDRESS] = "IP", [SMTP_CLIENT_NAME] = "Hostname", [SMTP_HELO] = "Helo",
        [SMTP_MAIL_FROM] = "From",    [SMTP_QUEUE_ID] = "Queue-Id",    [SMTP_LOGIN] = "User",
    };
    int field = text_choice(name, names, SMTP_FIELD_COUNT);
    bool is_user = span_is_fold(name, "Deliver-To");
    const char *old = field >= 0                  ? smtp_info_get(smtp, (enum smtp_field)field)
                      : is_user && smtp->has_user ? smtp->recipients.data
                                                  : NULL;
    if (old != NULL && !span_is(value, old))
        smtp->conflict = is_user ? "Deliver-To" : names[field];
    else if (field >= 0)
        smtp_info_set(smtp, (enum smtp_field)field, value);
    else if (is_user)
        smtp_info_set_user(smtp, value);
    else if (span_is_fold(name, "Rcpt"))
        add_recipients(smtp, value);
}

bool smtp_info_check(const struct smtp_info *smtp, struct error *err)
{
    if (smtp->conflict != NULL)
        return error_set(err, ERROR_INVALID, "%s is given twice, with different values",
                         smtp->conflict);
    bool failed = smtp->recipients.failed;
    for (size_t i = 0; i < SMTP_FIELD_COUNT; i++)
        failed |= smtp->values[i].failed;
    return !failed || error_no_memory(err);
}

static void copy(struct buf *to, const struct buf *from)
{
    *to = (struct buf){ .failed = from->failed };
    if (from->len > 0)
        buf_add(to, from->data, from->len);
}

void smtp_info_copy(struct smtp_info *to, const struct smtp_info *from)
{
    for (size_t i = 0; i < SMTP_FIELD_COUNT; i++)
        copy(&to->values[i], &from->values[i]);
    copy(&to->recipients, &from->recipients);
    to->recipient_count = from->recipient_count;
    to->conflict = from->conflict;
}

void smtp_info_free(struct smtp_info *smtp)
{
    for (size_t i = 0; i < SMTP_FIELD_COUNT; i++)
        buf_free(&smtp->values[i]);
    smtp_info_clear_recipients(smtp);
}
