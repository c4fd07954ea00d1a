/* Reads a corpus index: a line `LABEL PATH` for each message. PATH is the rest of the line, so it
 * may hold spaces, and is relative to the index's folder. Blank lines and those that start with #
 * are passed over. */
#ifndef MAILBOX_INDEX_H
#define MAILBOX_INDEX_H
#include "base/error.h"
#include "base/span.h"
#include "base/verdict.h"

struct index_entry {
    struct span label_text; /* the first word, as written */
    enum label label;       /* LABEL_NONE unless that is spam or ham, in any letter case */
    const char *path;       /* ready to open */
};

/* The entry lasts for the call. Return false to stop; the error gets "INDEX:LINE: " in front. */
typedef bool index_fn(void *context, const struct index_entry *entry, struct error *err);

/* Refuses a label other than spam or ham. The path "-" is standard input. */
bool index_read(const char *path, index_fn *each, void *context, struct error *err);

/* Takes any label, such as a list of topics. */
bool index_read_any(const char *path, index_fn *each, void *context, struct error *err);
#endif
