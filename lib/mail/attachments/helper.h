/* Runs chaffd-extract, in a new process for each document, so that one cannot harm or see another.
 * It is looked for beside the running program, as in a build folder, and then where it is
 * installed. The counts and limits are those of the whole process. Safe on any thread. */
#ifndef MAIL_ATTACHMENTS_HELPER_H
#define MAIL_ATTACHMENTS_HELPER_H
#include <stdint.h>

#include "base/buf.h"
#include "mail/attachments/format.h"

/* What became of a document. */
enum extraction {
    EXTRACTION_READ,
    EXTRACTION_UNREADABLE, /* damaged or encrypted */
    EXTRACTION_TOO_LARGE,  /* past the limits for one message */
    EXTRACTION_BUSY,       /* no time or memory was left for it */
    EXTRACTION_TIMEOUT,
    EXTRACTION_CRASHED, /* which includes running out of memory */
    EXTRACTION_MISSING, /* the helper could not be run */
    EXTRACTION_COUNT
};

extern const char *const extraction_names[EXTRACTION_COUNT];

/* Appends the answer (see answer.h), as far as it came. It waits for the helper, but not past the
 * deadline, which is a time of when_monotonic(). */
typedef enum extraction extract_fn(enum file_format format, struct span file, double deadline,
                                   struct buf *answer);

extract_fn helper_extract;

/* From now on no helper is started, so that a shutdown need not wait for a long import. */
void helper_stop(void);

/* Adds a document to the counts, and logs it if the helper failed. */
void extraction_note(enum file_format format, enum extraction outcome);
int64_t extraction_count(enum file_format format, enum extraction outcome);
#endif
