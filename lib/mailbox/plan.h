/* The messages of an import, in the order in which to learn them. A message costs 16 bytes of
 * memory. The rest waits in a private, nameless file under $TMPDIR or /var/tmp: where each message
 * lies, and a copy of those that cannot be read twice. */
#ifndef MAILBOX_PLAN_H
#define MAILBOX_PLAN_H
#include <sys/types.h>

#include "base/verdict.h"
#include "mailbox/split.h"

#define PLAN_LONG_RUN 200 /* messages of one class in a row, past which an order is not kept */

enum plan_storage {
    PLAN_WHOLE_FILE,
    PLAN_PART_OF_FILE, /* the mail's offset and bytes are those of the file on disk */
    PLAN_COPY,
};

struct plan_item {
    enum label label;
    const char *user; /* "" for the site */
    const char *path;
    enum plan_storage storage;
    dev_t device; /* with the inode: the file that was seen, and no other, may be read */
    ino_t inode;
    struct stored_mail mail; /* its time, and for a part of a file or a copy its other members */
};

/* $TMPDIR, or /var/tmp, which unlike /tmp is seldom held in memory. */
const char *temporary_folder(void);

struct plan;

struct plan *plan_new(struct error *err);

/* NULL is allowed. */
void plan_free(struct plan *plan);

bool plan_add(struct plan *plan, const struct plan_item *item, struct error *err);

/* Ends the adding. Each class goes from oldest to newest, and the two are mixed evenly, because an
 * online learner does badly on long runs. With `keep`, the order of adding stays unless it has
 * such runs. */
bool plan_order(struct plan *plan, bool keep, struct error *err);

size_t plan_count(const struct plan *plan);

/* The item lasts until the next call. It has no bytes. */
bool plan_get(struct plan *plan, size_t place, struct plan_item *item, struct error *err);

/* Replaces the contents of `message` with the mail of the item that was last got. An error is
 * about this message alone, and does not name it. */
bool plan_read(struct plan *plan, struct buf *message, struct error *err);
#endif
