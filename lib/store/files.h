/* The state folder and the files in it. Private to this folder. Paths hold PATH_MAX bytes. */
#ifndef STORE_FILES_H
#define STORE_FILES_H
#include "store/sql/db.h"

#define DATABASE_NAME "/chaffd.db"

/* What follows that name in those of its copies. */
#define UPGRADE_MARK ".v"               /* and the format */
#define RESTORE_MARK ".before-restore-" /* and the time */
#define PART_MARK ".part-"              /* while one is being written */

bool files_join(char *path, const char *start, const char *end, struct error *err);

/* -1 if there is no such file. */
int64_t files_size(const char *path, const char *suffix);

/* Makes the entry for `path` in its folder durable. */
bool files_sync_name(const char *path, struct error *err);

/* Makes the folder if it is missing, and returns a descriptor that holds its lock, or -1. */
int files_lock_folder(const char *folder, struct error *err);

/* Makes an empty, private file unless there is a file already. */
bool files_create(const char *path, struct error *err);

/* Copies an SQLite database, as of one moment, to a private, temporary file beside `path`. */
bool files_copy_temp(struct db *file, const char *path, char *temp, struct error *err);

/* Syncs such a file and gives it its name. On failure it is removed. */
bool files_publish(const char *temp, const char *path, struct error *err);
#endif
