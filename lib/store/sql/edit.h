/* The data of an ENTRY_EDIT.
 *
 * A node that lags fetches entries that later edits have already changed, so an edit cannot go by
 * name. It lists the numbers of its entries, and gives them to the edit's own user, or deletes them
 * if that is "". An edit is never deleted: erasing a user blanks the renames that led to that name,
 * which turns them into erasures for a node that has yet to see them. The name that an edit takes
 * away appears only as a hash, by which each node finds it in its own history. */
#ifndef STORE_SQL_EDIT_H
#define STORE_SQL_EDIT_H
#include "store/sql/db.h"

struct edit {
    int64_t user_hash; /* 0 for a drop */
    const int64_t *entries;
    size_t entry_count;
    const int64_t *batches; /* that lose their notes */
    size_t batch_count;
};

bool edit_describe(const struct edit *edit, struct buf *data, struct error *err);

bool edit_apply(struct db *db, const struct entry *edit, struct error *err);

/* As an edit does it, so that the entry's sample stays for others that have the same. */
bool edit_drop_entry(struct db *db, int64_t seq, struct error *err);

/* Of the name that this entry erases or renames; 0 if it does neither. */
int64_t edit_user_hash(const struct entry *entry);
#endif
