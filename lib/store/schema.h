/* The tables, their format version, and the way from one version to the next. Private to this
 * folder. docs/storage.md describes the format. */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H
#include "store/sql/db.h"

#define SCHEMA_FILE_BYTES "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"

extern const struct schema schema_local, schema_shared;

/* A file's version. Refuses another program's file and a newer chaffd's, and changes nothing. */
bool schema_identify(struct db *file, const char *path, const struct schema *schema,
                     int64_t *version, struct error *err);

/* Brings a file up to date, wholly or not at all. */
bool schema_upgrade(struct db *file, const struct schema *schema, int64_t version,
                    struct error *err);

/* Looks for damage: everywhere if `thorough`, and otherwise as far as a quick start allows. */
bool schema_check(struct db *file, const char *path, bool thorough, struct error *err);
#endif
