#include "daemon/milter/answer.h"

#include <strings.h>

#include "base/log.h"

#define MAX_REFUSAL 400 /* RFC 5321 allows a reply line 512 bytes */

static bool may(const struct milter_session *session, uint32_t action)
{
    return (session->actions & action) != 0 && !session->policy->shadow;
}

static void conclude(struct milter_session *session, enum milter_reply verdict)
{
    milter_reply_bare(&session->output, verdict);
    milter_session_reset(session);
}

/* An edit that is one string, or two. */
static void edit(struct milter_session *session, uint32_t action, enum milter_reply reply,
                 const char *first, const char *second)
{
    if (!may(session, action))
        return;
    size_t start = milter_reply_begin(&session->output, reply);
    milter_reply_string(&session->output, first);
    if (second != NULL)
        milter_reply_string(&session->output, second);
    milter_reply_end(&session->output, start);
}

/* The index counts headers of that name from 1. An empty value deletes. */
static void change_header(struct milter_session *session, struct span name, size_t index,
                          const char *value)
{
    if (!may(session, MILTER_MAY_CHANGE_HEADER))
        return;
    size_t start = milter_reply_begin(&session->output, MILTER_CHANGE_HEADER);
    milter_reply_number(&session->output, (uint32_t)index);
    buf_printf(&session->output, "%.*s%c%s%c", (int)name.len, name.data, '\0', value, '\0');
    milter_reply_end(&session->output, start);
}

/* The MTA counts headers without regard to their spelling. They are deleted from the last one back,
 * because Postfix renumbers after each deletion and Sendmail does not. */
static void remove_forged(struct milter_session *session)
{
    const struct forged_header *forged = session->edits.forged.items;
    size_t spellings = session->edits.forged.count;
    session->output.failed |= session->edits.forged.failed;
    for (size_t i = 0; i < spellings && !session->output.failed; i++) {
        struct span name = span_trim(buf_span(&forged[i].name));
        size_t later = 0;
        for (size_t j = i + 1; j < spellings; j++) {
            struct span other = span_trim(buf_span(&forged[j].name));
            if (other.len == name.len && strncasecmp(other.data, name.data, name.len) == 0)
                later += forged[j].count;
        }
        for (size_t left = forged[i].count; left > 0; left--)
            change_header(session, name, later + left, "");
    }
}

static void add_verdict(struct milter_session *session, const struct scan_result *result)
{
    struct header_edits *edits = &session->edits;
    header_edits_decide(edits, result, session->policy);
    for (size_t i = 0; i < edits->added_count; i++)
        edit(session, MILTER_MAY_ADD_HEADER, MILTER_ADD_HEADER, edits->added[i].name,
             edits->added[i].value);
    if (edits->new_subject.len > 0 && edits->subject_name.len > 0)
        change_header(session, span_of("Subject"), 1, buf_text(&edits->new_subject));
    else if (edits->new_subject.len > 0)
        edit(session, MILTER_MAY_ADD_HEADER, MILTER_ADD_HEADER, "Subject",
             buf_text(&edits->new_subject));
    if (result->judgement.action == ACTION_HOLD)
        milter_hold(session, "chaffd judged it spam");
}

void milter_answer(struct milter_session *session, const struct scan_result *result)
{
    if (session->policy->shadow || (result != NULL && result->shadow)) {
        conclude(session, MILTER_CONTINUE);
    } else if (result != NULL && result->judgement.action == ACTION_REJECT) {
        milter_refuse(session, "550 5.7.1", session->policy->reject_text);
    } else if (session->edits.too_many) {
        log_event(LOG_LEVEL_WARNING, "refused", "queue_id=%s error=%s",
                  smtp_info_get(&session->smtp, SMTP_QUEUE_ID), "too many forged verdict headers");
        milter_refuse(session, "550 5.6.0", "Too many forged spam filter headers");
    } else {
        if (result == NULL)
            header_edits_keep_spam_verdict(&session->edits);
        remove_forged(session);
        if (result != NULL)
            add_verdict(session, result);
        conclude(session, MILTER_CONTINUE);
    }
}

void milter_refuse(struct milter_session *session, const char *code, const char *text)
{
    if (session->policy->shadow) {
        conclude(session, MILTER_CONTINUE);
        return;
    }
    struct buf *out = &session->output;
    size_t start = milter_reply_begin(out, MILTER_REPLY_CODE);
    buf_printf(out, "%s ", code);
    for (size_t i = 0; i < MAX_REFUSAL && text[i] != '\0'; i++) {
        /* Sendmail reads the text as a format, and Postfix copies that. */
        if (text[i] == '%')
            buf_add_char(out, '%');
        buf_add_char(out, text[i] >= ' ' && text[i] <= '~' ? text[i] : '?');
    }
    buf_add_char(out, '\0');
    milter_reply_end(out, start);
    milter_session_reset(session);
}

void milter_discard(struct milter_session *session)
{
    conclude(session, session->policy->shadow ? MILTER_CONTINUE : MILTER_DISCARD);
}

void milter_drop_recipient(struct milter_session *session, const char *recipient)
{
    edit(session, MILTER_MAY_DELETE_RECIPIENT, MILTER_DELETE_RECIPIENT, recipient, NULL);
}

void milter_hold(struct milter_session *session, const char *reason)
{
    edit(session, MILTER_MAY_QUARANTINE, MILTER_QUARANTINE, reason, NULL);
}
