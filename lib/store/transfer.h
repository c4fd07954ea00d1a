/* Moves a site's whole state: backup, restore, and migration between engines. */
#ifndef STORE_TRANSFER_H
#define STORE_TRANSFER_H
#include "store/store.h"

struct transfer_summary {
    int64_t entries, scans, bytes;
};

/* Writes a consistent, private and verified copy to a new file, from a reading connection, while
 * the writer goes on. It is not synced: the file is only sent, and mostly never reaches the disk.
 */
bool store_backup(struct store *reader, const char *path, struct transfer_summary *summary,
                  struct error *err);

/* Checks a backup's integrity and format version without changing it. */
bool store_verify(const char *path, struct transfer_summary *summary, struct error *err);

/* The rest take the folder's lock, so they give ERROR_CONFLICT while a daemon runs there. */

/* Sees the copy of the backup before it takes its place; false gives the restore up. `replaced` is
 * NULL if there is none that opens. Both may be of an older format: read them without samples. */
typedef bool restore_review_fn(void *context, struct store *restored, struct store *replaced,
                               struct error *err);

/* Verifies the backup first. A database that is already there is set aside, not deleted. `review`
 * may be NULL. */
bool store_restore(const char *path, const char *folder, restore_review_fn *review, void *context,
                   struct transfer_summary *summary, struct error *err);

/* Copies ledger and history into an empty PostgreSQL database, which the folder then follows. */
bool store_migrate_to_postgres(const char *folder, const char *postgres,
                               struct transfer_summary *summary, struct error *err);

/* Brings ledger and history home, after which the folder stands alone. */
bool store_migrate_to_sqlite(const char *folder, const char *postgres,
                             struct transfer_summary *summary, struct error *err);
#endif
