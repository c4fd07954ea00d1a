/* The spool's folder, in which any local user may have left anything. */
#ifndef DAEMON_DOVECOT_FOLDER_H
#define DAEMON_DOVECOT_FOLDER_H
#include <sys/stat.h>

#include "base/error.h"

#define SPOOL_NAME_SIZE 48

struct spool_entry {
    const char *name;
    struct stat status; /* of a link itself, not of its target */
    bool is_report;     /* a plain file with a report's name, which fits SPOOL_NAME_SIZE */
};

/* A descriptor of the folder, made if need be and given its mode; or -1. */
int spool_folder_open(const char *path, struct error *err);

/* Returns false to end the walk. */
typedef bool spool_entry_fn(void *context, const struct spool_entry *entry);

/* Visits the entries in no particular order. */
bool spool_folder_walk(int folder, spool_entry_fn *each, void *context, struct error *err);

/* A file that is gone already is no failure. */
bool spool_folder_remove(int folder, const char *name, struct error *err);

/* Makes removals durable. */
bool spool_folder_sync(int folder, struct error *err);
#endif
