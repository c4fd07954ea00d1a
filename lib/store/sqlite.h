/* The SQLite engine. Private to this folder. */
#ifndef STORE_SQLITE_H
#define STORE_SQLITE_H
#include "store/sql/db.h"

#define SQLITE_WAL_CAP (32 << 20) /* bytes; passed only within one long read or transaction */

/* The file must exist. Until sqlite_make_writer(), closing leaves it and its log as they were. */
struct db *sqlite_open(const char *path, bool writable, struct error *err);

/* Makes this the one connection that writes and checkpoints. A scratch file is never synced. */
bool sqlite_make_writer(struct db *db, bool scratch, struct error *err);

/* Moves the write-ahead log into the file and empties it, unless a reader holds it for long. */
bool sqlite_empty_log(struct db *db, bool *emptied, struct error *err);

struct sqlite3 *sqlite_handle(struct db *db);

/* Steps of SQLite's virtual machine so far: a measure of work that needs no clock. */
int64_t sqlite_steps(const struct db *db);
#endif
