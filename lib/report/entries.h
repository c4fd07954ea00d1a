/* Lists the ledger: who taught what, and what was taken back. */
#ifndef REPORT_ENTRIES_H
#define REPORT_ENTRIES_H
#include "report/report.h"

#define ENTRIES_MAX_COUNTED 500000 /* members of batches that one page counts */

/* Zeroed members do not narrow the search. */
struct entry_search {
    int64_t batch;
    int64_t since, until;
    unsigned kinds;   /* bits: 1 << ENTRY_FEEDBACK, ENTRY_BATCH or ENTRY_UNDO */
    unsigned sources; /* bits: 1 << source; with any, only feedback is listed */
};

/* A page of ENTRY, newest first. Only the admin sees batches and undos. Each has
 *
 * {"entry": its number, "time", "kind": "feedback", "batch" or "undo", "user", "undone"}
 *
 * and feedback: "label": LABEL, or null where it took a label back; "source"; "was": the verdict
 *               before; "batch": number or null; "stands": whether it is the label in force;
 *               "sender", "subject"
 * a batch:      "note"; "entries": how many it holds, or null past the limit above
 * an undo:      "entries": how many it took back
 *
 * Any entry's number can be given to an undo as its batch. */
json_t *report_entries(struct filter *filter, const struct report_scope *scope,
                       const struct entry_search *search, const struct report_page *page,
                       struct error *err);
#endif
