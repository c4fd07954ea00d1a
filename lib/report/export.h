/* Everything that is kept about one user. */
#ifndef REPORT_EXPORT_H
#define REPORT_EXPORT_H
#include <stdio.h>

#include "report/report.h"

/* Writes one JSON object, in memory that does not grow with it. The user must be resolved; one of
 * whom nothing is kept gets empty lists.
 *
 * {"user", "exported": TIME, "account": ACCOUNT, "lists": [LIST-ENTRY], "tokens": [TOKEN],
 *  "feedback": [ENTRY, with "text"], "history": [SCAN, with "text"]}   oldest first
 *
 * "text" is the visible text that is kept, or null. */
bool report_export(struct filter *filter, const char *user, FILE *out, struct error *err);
#endif
