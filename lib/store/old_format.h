/* Keeps the database as it was before an upgrade, as PATH.vVERSION, without holding up the start.
 * Private to this folder.
 *
 * The upgrade and all that follows it go to the write-ahead log. A reader that began before them
 * keeps that log out of the file, which so stays in the old format while a thread copies it. */
#ifndef STORE_OLD_FORMAT_H
#define STORE_OLD_FORMAT_H
#include "store/sql/db.h"

struct old_format;

/* Just before the upgrade. It claims the space at once; a later failure is only logged. */
struct old_format *old_format_keep(struct db *writer, const char *path, int64_t version,
                                   struct error *err);

/* Waits for the copy, and frees it. Allows NULL. */
void old_format_finish(struct old_format *copy);

/* Makes the copy now if a crash cut it short. Call it before anything is written to the database,
 * which has this version. */
bool old_format_resume(struct db *db, const char *path, int64_t version, struct error *err);
#endif
