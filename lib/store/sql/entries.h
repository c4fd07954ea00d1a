/* Ledger entries as rows, in either engine. */
#ifndef STORE_SQL_ENTRIES_H
#define STORE_SQL_ENTRIES_H
#include "store/sql/db.h"

#define ENTRY_COLUMNS "seq, time, kind, mailbox, batch, label, source, was, fingerprint, "
/* A sample is stored once, under the number of one of its entries. The others have that number
 * in `sample_of`. */
#define ENTRY_SAMPLE                                                                               \
    "coalesce((SELECT sample FROM ledger_samples s"                                                \
    " WHERE s.seq = coalesce(nullif(sample_of, 0), ledger.seq)), data)"

/* Reads ENTRY_COLUMNS and the data. The entry points into the row. */
bool entry_from_row(const struct db_value *row, struct entry *entry, struct error *err);

bool entries_head(struct db *db, int64_t *seq, struct error *err);

/* Adds an entry under the number that it has, and carries it out if it is an edit. */
bool entries_add(struct db *db, const struct entry *entry, struct error *err);

typedef bool entries_fn(void *context, const struct entry *entry, struct error *err);

/* Those after `after`, up to and including `last`. */
bool entries_each(struct db *db, int64_t after, int64_t last, entries_fn *each, void *context,
                  struct error *err);

/* Deletes those after `head`, edits too. What these did to earlier entries stays done. */
bool entries_rewind(struct db *db, int64_t head, struct error *err);
#endif
