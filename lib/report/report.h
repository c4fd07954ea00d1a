/* Reports: what chaffd knows, as JSON. daemon/http/api/openapi.json has the shapes, under the
 * names in capitals here. Every call that gives a json_t gives a new reference, or NULL on failure.
 * Calls that take the filter read the disk, and are safe on any thread. Strings from mail are valid
 * UTF-8, but otherwise as the sender wrote them. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H
#include "filter/query.h"
#include "filter/users.h"
#include "report/ranking.h"

#define REPORT_DEFAULT_PAGE 50
#define REPORT_MAX_PAGE 500
#define STATS_MAX_DAYS 366
#define STATS_MAX_USERS 100    /* in "feedback_by_user", those with the most labels first */
#define TOP_MAX_COUNTED 500000 /* features; there the rarest are dropped, down to half */

/* Whose mail a report is about, and who reads it. */
struct report_scope {
    const char *user; /* resolved; NULL or "" is everyone, which only the admin may ask for */
    bool admin;       /* without it, nothing names another recipient or quotes another's mail */
};

/* A limit past REPORT_MAX_PAGE and a cursor that no report gave are ERROR_INVALID. */
struct report_page {
    size_t limit;       /* 0: REPORT_DEFAULT_PAGE */
    const char *cursor; /* NULL or "": the first page */
};

/* Zeroed members do not narrow a search. */
struct entry_search {
    int64_t batch;
    int64_t since, until;
    unsigned kinds;   /* bits: 1 << ENTRY_FEEDBACK, ENTRY_BATCH or ENTRY_UNDO */
    unsigned sources; /* bits: 1 << source; with any, only feedback is listed */
};
struct scan_search {
    const char *sender;     /* a part of the sender */
    const char *text;       /* words, as in struct history_query */
    const char *queue_id;   /* whole */
    const char *message_id; /* whole, with or without angle brackets */
    unsigned verdicts;      /* bits: 1 << verdict */
    int64_t since, until;
};

/* A page of ENTRY, newest first. Only the admin sees batches and undos. */
json_t *report_entries(struct filter *filter, const struct report_scope *scope,
                       const struct entry_search *search, struct report_page page,
                       struct error *err);
/* A page of SCAN, newest first. */
json_t *report_scans(struct filter *filter, const struct report_scope *scope,
                     const struct scan_search *search, struct report_page page, struct error *err);
/* A page of FINDING, by campaign. */
json_t *report_findings(struct filter *filter, const struct report_scope *scope,
                        struct report_page page, struct error *err);
/* A page of STEP, newest first: of one sweep, or with 0 of all. */
json_t *report_steps(struct filter *filter, const struct report_scope *scope, int64_t sweep,
                     struct report_page page, struct error *err);
/* The EXPLANATION of a scan: ERROR_MISSING unless the scope has one with this id. Or that of a raw
 * message; if the scope has a scan of it, that is explained, since it knows the envelope. */
json_t *report_explain(struct filter *filter, const struct report_scope *scope, const char *id,
                       const struct sample *copy, struct error *err);
/* STATS for one user, or with NULL or "" for the site, over the last `days` days in UTC (0 for the
 * default). Where the store cannot be read, the site's have a warning and zeros. */
json_t *report_stats(struct filter *filter, const char *user, int64_t days, struct error *err);
/* Only its required members, for tokens that may read no mail. It waits for no disk. */
json_t *report_counters(struct filter *filter, struct error *err);
/* TOP. It quotes everyone's mail, so it is for the admin only. A limit of 0 is the default. */
json_t *report_top(struct filter *filter, enum criterion by, size_t limit, struct error *err);

/* The EXPORT of a resolved user, oldest first, in parts whose size does not grow with it. Between
 * them it holds no lock or connection. */
struct export;
struct export *report_export_new(struct filter *filter, const char *user, struct error *err);
/* Replaces the contents of `out` with the next part, which is empty after the last. */
bool report_export_next(struct export *job, struct buf *out, struct error *err);
/* NULL is allowed. */
void report_export_free(struct export *job);

/* JUDGEMENT, ACCOUNT, LISTENTRY, TOKEN, and one of the changes of an UNDO. */
json_t *report_judgement(const struct judgement *judgement);

/* The same members as text, without the braces. Every scan over HTTP needs them, and going through
 * Jansson would add a twelfth to its cost. */
void report_add_judgement(struct buf *out, const struct judgement *judgement);
json_t *report_user(const struct user_info *account);
json_t *report_list_entry(const struct list_entry *entry);
json_t *report_added_entry(const struct added_entry *added); /* a LISTENTRY with a "note" */
json_t *report_token(const struct token *token);
json_t *report_change(const struct scan_record *scan, const char *user, const struct judgement *now,
                      const struct judgement *after);

json_t *report_text(const char *text);
/* These three give null for 0. */
json_t *report_time(int64_t time);
json_t *report_id(int64_t id);
json_t *report_threshold(double threshold);

/* These two take over their values, and accept the NULL of a failed allocation, so that a report
 * checks once, at its end. The first gives the members of both objects. The second, on failure,
 * releases the array, leaves NULL in its place and returns false. */
json_t *report_merge(json_t *object, json_t *more);
bool report_append(json_t **array, json_t *item);
#endif
