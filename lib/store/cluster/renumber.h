/* Gives entries new numbers, a commit at a time, and follows that where they name one another. */
#ifndef STORE_CLUSTER_RENUMBER_H
#define STORE_CLUSTER_RENUMBER_H
#include "store/sql/db.h"

/* The entries after `after`, up to the next move's, have `by` added to their numbers. */
struct move {
    int64_t after, by;
};

/* In order of `after`. Entries before the first keep their numbers. */
typedef ARRAY_OF(struct move) move_list;

/* Changes the entry's own number, its batch, and the numbers in its data, which
 * then lies in `room`. */
bool renumber_entry(const move_list *moves, struct entry *entry, struct buf *room,
                    struct error *err);
#endif
