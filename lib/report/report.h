/* Reports: what chaffd knows, as JSON for people to read. This header has the parts that they
 * share. Every call that gives a json_t gives a new reference, or NULL on failure. Calls that take
 * the filter read the disk, and are safe on any thread.
 *
 * In the shapes here, TIME is "2026-12-24T17:30:05Z", LABEL is "spam" or "ham", and a USER of ""
 * is the site. Strings from mail are valid UTF-8, but otherwise as the sender wrote them. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H
#include <jansson.h>

#include "filter/users.h"
#include "store/history.h"

/* Whose mail a report is about, and who reads it. */
struct report_scope {
    const char *user; /* resolved; NULL or "" is everyone, which only the admin may ask for */
    bool admin;       /* without it, nothing names another recipient or quotes another's mail */
};

#define REPORT_DEFAULT_PAGE 50
#define REPORT_MAX_PAGE 500

/* Lists answer {"items": [...], "next": CURSOR or null}. A limit past REPORT_MAX_PAGE and a cursor
 * that no report gave are ERROR_INVALID. */
struct report_page {
    size_t limit;       /* 0: REPORT_DEFAULT_PAGE */
    const char *cursor; /* NULL or "": the first page */
};

json_t *report_text(const char *text);

/* TIME, or null for 0. */
json_t *report_time(int64_t time);

/* JUDGEMENT: {"verdict", "probability", "score", "bayes", "perceptron", "personal", "action",
 *             "rule", "threshold"} */
json_t *report_judgement(const struct judgement *judgement);

/* ACCOUNT: {"user", "threshold": number, or null for the site's, "personal_only",
 *           "spam", "ham", "last_feedback": TIME or null, "trust", "contrarian"} */
json_t *report_user(const struct user_info *account);

/* LIST-ENTRY: {"owner", "sender", "kind": "allow" or "block", "unauthenticated"} */
json_t *report_list_entry(const struct list_entry *entry);

/* TOKEN: {"id", "role", "user", "note", "created": TIME, "expires": TIME or null} */
json_t *report_token(const struct token *token);

/* One verdict that an undo would change:
 * {"id", "time", "user", "sender", "subject", "now": JUDGEMENT, "after": JUDGEMENT} */
json_t *report_change(const struct scan_record *scan, const char *user, const struct judgement *now,
                      const struct judgement *after);
#endif
