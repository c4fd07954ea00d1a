#include "daemon/milter/report.h"

#include "base/log.h"
#include "daemon/milter/answer.h"

bool milter_report_find(struct milter_report *report, const struct config_report *config,
                        const struct smtp_info *smtp)
{
    milter_report_free(report);
    for (struct span rest = buf_span(&smtp->recipients); rest.len > 0;) {
        struct span recipient = span_cut(&rest, '\0'), bare = span_unbracket(recipient);
        enum label label = config_list_has(span_of(config->spam), bare)  ? LABEL_SPAM
                           : config_list_has(span_of(config->ham), bare) ? LABEL_HAM
                                                                         : LABEL_NONE;
        report->to[label] = true;
        if (label != LABEL_NONE)
            buf_add(&report->addresses, recipient.data, recipient.len + 1);
    }
    /* Recipients past the limit were dropped, and may be ordinary ones. */
    report->to[LABEL_NONE] |= smtp->recipient_count > MAX_RECIPIENTS;
    return (report->to[LABEL_SPAM] || report->to[LABEL_HAM]) &&
           (!report->to[LABEL_NONE] || smtp_info_get(smtp, SMTP_LOGIN) != NULL);
}

bool milter_report_label(const struct milter_report *report, const struct smtp_info *smtp,
                         enum label *label, struct error *err)
{
    if (smtp_info_get(smtp, SMTP_LOGIN) == NULL)
        return error_set(err, ERROR_DENIED, "reports are taken only after SMTP authentication");
    if (report->to[LABEL_SPAM] && report->to[LABEL_HAM])
        return error_set(err, ERROR_INVALID, "it is addressed both as spam and as ham");
    *label = report->to[LABEL_SPAM] ? LABEL_SPAM : LABEL_HAM;
    return true;
}

static void refuse(struct milter_session *session, const struct error *err)
{
    log_event(LOG_LEVEL_WARNING, "report", "result=refused queue_id=%s login=%s error=%s",
              smtp_info_get(&session->smtp, SMTP_QUEUE_ID),
              smtp_info_get(&session->smtp, SMTP_LOGIN), err->text);
    struct error reply;
    error_format(&reply, err->kind, "Report not learned: %s", err->text);
    if (err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_DAMAGED)
        milter_refuse(session, "451 4.3.0", "Report not learned; try again later");
    else if (err->kind == ERROR_TOO_LARGE)
        milter_refuse(session, "552 5.3.4", reply.text);
    else
        milter_refuse(session, err->kind == ERROR_DENIED ? "550 5.7.1" : "550 5.6.0", reply.text);
}

void milter_report_answer(const struct milter_report *report, struct milter_session *session,
                          const struct error *err)
{
    if (err != NULL) {
        refuse(session, err);
    } else if (!report->to[LABEL_NONE]) {
        milter_discard(session);
    } else {
        for (struct span rest = buf_span(&report->addresses); rest.len > 0;)
            milter_drop_recipient(session, span_cut(&rest, '\0').data);
        milter_answer(session, NULL);
    }
}

void milter_report_free(struct milter_report *report)
{
    buf_free(&report->addresses);
    *report = (struct milter_report){ 0 };
}
