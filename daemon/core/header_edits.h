/* What is to be done to a message's header: remove forged verdicts, add ours, tag the Subject. It
 * is decided here for every protocol that edits mail, and each of them only serializes it. */
#ifndef DAEMON_CORE_HEADER_EDITS_H
#define DAEMON_CORE_HEADER_EDITS_H
#include "base/array.h"
#include "filter/filter.h"

#define EDITS_MAX_FORGED 5000 /* Postfix takes quadratic time to delete headers */
#define EDITS_MAX_SPELLINGS 200
#define EDITS_MAX_NAME 998      /* the longest line of RFC 5322 */
#define EDITS_MAX_SUBJECT 60000 /* where Postfix cuts a header; a longer one stays untagged */
#define HEADER_NAME_SIZE 80
#define HEADER_VALUE_SIZE 160

struct forged_header {
    struct buf name; /* exactly as written, since some clients remove by exact name */
    size_t count;
};

struct added_header {
    char name[HEADER_NAME_SIZE], value[HEADER_VALUE_SIZE]; /* one line of ASCII */
};

/* Start from { 0 }, call header_edits_begin(), show it the header, and then decide. */
struct header_edits {
    ARRAY_OF(struct forged_header) forged; /* to remove */
    bool too_many;                         /* past a limit, so `forged` lacks some */
    struct added_header added[3];
    size_t added_count;
    struct buf subject_name; /* of the first Subject, as written; empty if there is none */
    struct buf new_subject;  /* its new value, with the old folds; empty to leave it alone */

    /* Private. */
    char prefix[HEADER_NAME_SIZE], name[EDITS_MAX_NAME];
    size_t name_len, forged_count;
    struct buf subject;
    bool in_subject, in_value, in_body;
    bool in_flag, flagged; /* an X-Spam-Flag, and one that says YES */
};

/* The policy's header prefix holds for the whole message, even across a reload. */
void header_edits_begin(struct header_edits *edits, const struct config_policy *policy);

/* Shows it the message as it would look in a file, in pieces of any size. */
void header_edits_feed(struct header_edits *edits, struct span bytes);

/* Or shows it one field at a time: the pieces of its name, and then those of its value. */
void header_edits_feed_name(struct header_edits *edits, struct span bytes);
void header_edits_end_name(struct header_edits *edits);
void header_edits_feed_value(struct header_edits *edits, struct span bytes);

/* Fills `added` and `new_subject`. Not for shadow mode, in which no edit may be made. */
void header_edits_decide(struct header_edits *edits, const struct scan_result *result,
                         const struct config_policy *policy);

/* For mail that passes unjudged: takes an earlier filter's spam verdict out of `forged`. */
void header_edits_keep_spam_verdict(struct header_edits *edits);

/* Whether fields of this name are forged. A caller that holds the whole header can ask this
 * instead of reading `forged`, and then meets no limit. */
bool header_edits_removes(const struct header_edits *edits, struct span name);

/* Leaves it as { 0 }. */
void header_edits_free(struct header_edits *edits);

/* The value of X-Spam-Status. Returns out. */
const char *verdict_status(const struct scan_result *result, char out[HEADER_VALUE_SIZE]);

/* The name of what decided, for protocols that list symbols: CHAFFD_SPAM, CHAFFD_ALLOW, ... */
const char *verdict_symbol(const struct judgement *judgement, char out[HEADER_NAME_SIZE]);
#endif
