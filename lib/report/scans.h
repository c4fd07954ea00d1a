/* Searches recent mail. */
#ifndef REPORT_SCANS_H
#define REPORT_SCANS_H
#include "report/report.h"

/* Zeroed members do not narrow the search. */
struct scan_search {
    const char *sender;     /* a part of the sender */
    const char *text;       /* a part of the sender or the subject */
    const char *queue_id;   /* whole */
    const char *message_id; /* whole, with or without angle brackets */
    unsigned verdicts;      /* bits: 1 << verdict */
    int64_t since, until;
};

/* A page of SCAN, newest first. A SCAN has the members of a JUDGEMENT, which is the user's own if
 * the scope names one and otherwise the one that the client was given. Its "action" is always the
 * one that the client was told to take. It also has:
 *
 * "id", "time", "channel", "queue_id", "message_id", "sender", "subject"   "" when unknown
 * "truncated", "has_text"
 * "user": the scope's user, or else the only recipient, or else ""
 * "label": LABEL or null   what that user has said of it; silence does not count
 * "recipients": [{"user", "label", and the members of a JUDGEMENT}]   for the admin only */
json_t *report_scans(struct filter *filter, const struct report_scope *scope,
                     const struct scan_search *search, const struct report_page *page,
                     struct error *err);
#endif
