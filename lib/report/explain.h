/* Why a message gets its verdict. Both calls give:
 *
 * {"user": whose verdict it is: the scope's user, or else the scan's only recipient, or else "",
 *  "scan": SCAN or null,        as in scans.h, with "id", "queue_id" and the "action" taken
 *  "then": JUDGEMENT or null,   at that scan
 *  "now": JUDGEMENT or null,    null only where history keeps no text; the lists are then empty
 *  "reason": one sentence on the rule or threshold that decides now (or, without text, then),
 *  "list": {"owner", "sender", "kind"} or null,   the entry that decides now
 *  "correction": number or null,                  the ledger entry that decides now
 *  "held": whether the MTA was told to hold it,
 *  "label": {"label": LABEL, "source", "entry"} or null,   this user's current one
 *  "message": {"sender", "sender_name", "subject", "message_id", "size", "authenticated",
 *              "truncated", "attachments": [{"name", "type"}], "links": [{"url", "text"}]} or null,
 *  "features": {"count", "spam": [{"name", "weight"}], "ham": [...]},   strongest first
 *  "text": {"subject": [{"text", "weight"}], "body": [...], "hidden": string},
 *  "similar": [{"similarity": 0 to 1, "label": LABEL, "user", "time", "source", "entry",
 *               "sender", "subject"}]}   nearest first
 *
 * A weight is a part of the score, so positive is spam. A word's is its own and half of each of
 * its pairs', wherever it recurs. The segments of a text, joined, are that text. Similar mail comes
 * from everyone's labels for the admin, and else from the user's own. */
#ifndef REPORT_EXPLAIN_H
#define REPORT_EXPLAIN_H
#include "report/report.h"

#define EXPLAIN_MAX_ITEMS 50 /* links, and attachments */

/* ERROR_MISSING for an id that is malformed or unknown, or that the scope's user did not get. */
json_t *report_explain_scan(struct filter *filter, const struct report_scope *scope, const char *id,
                            struct error *err);

/* For a raw message. If the scope has a scan of it, that is explained instead, since it
 * knows the envelope. */
json_t *report_explain_sample(struct filter *filter, const struct report_scope *scope,
                              const struct sample *sample, struct error *err);
#endif
