/* Report mode: mail to report.spam or report.ham carries messages to learn. */
#ifndef DAEMON_MILTER_REPORT_H
#define DAEMON_MILTER_REPORT_H
#include "daemon/milter/session.h"

/* Start from { 0 }. */
struct milter_report {
    bool to[LABEL_COUNT]; /* to[LABEL_NONE]: it has ordinary recipients too */
    struct buf addresses; /* the report's recipients as the MTA gave them, each with a NUL */
};

/* Whether the message is a report. Unauthenticated mail with ordinary recipients too is not. */
bool milter_report_find(struct milter_report *report, const struct config_report *config,
                        const struct smtp_info *smtp);

/* The label to learn, or why the report cannot be taken. */
bool milter_report_label(const struct milter_report *report, const struct smtp_info *smtp,
                         enum label *label, struct error *err);

/* Answers the MTA. `err` is NULL if the report was learned. */
void milter_report_answer(const struct milter_report *report, struct milter_session *session,
                          const struct error *err);

void milter_report_free(struct milter_report *report);
#endif
