/* Notes, as a message passes, what a client must be told in order to edit its header: each spelling
 * of a forged verdict header, since opensmtpd-filter-rspamd removes by exact name, and the Subject
 * as it was written. */
#ifndef HTTP_RAW_HEADERS_H
#define HTTP_RAW_HEADERS_H
#include <jansson.h>

#include "base/buf.h"

#define RAW_HEADERS_MAX_SPELLINGS 200
#define RAW_HEADERS_MAX_SUBJECT 8192
#define RAW_HEADERS_MAX_NAME 998 /* the longest line of RFC 5322 */

struct raw_headers {
    json_t *forged;          /* {NAME: 0}, as Rspamd's remove_headers */
    bool incomplete;         /* a forged header may be missing from it */
    struct buf subject_name; /* of the first Subject; empty if there is none */
    struct buf subject;      /* its value, with an LF at each fold and at the end */
    bool subject_lost;       /* it was too long */

    /* The reader's own. */
    struct buf prefix, name;
    enum {
        RAW_IN_NAME,
        RAW_IN_VALUE,
        RAW_IN_BODY
    } place;
    bool in_subject;
};

/* `prefix` is policy.header_prefix. NULL without memory. */
struct raw_headers *raw_headers_new(const char *prefix);

/* Where the bytes are cut makes no difference. */
void raw_headers_feed(struct raw_headers *headers, struct span bytes);

/* NULL is allowed. */
void raw_headers_free(struct raw_headers *headers);
#endif
