/* The tables, their format version, and the way from one version to the next. Private to this
 * folder. docs/storage.md describes the format. */
#ifndef STORE_SCHEMA_H
#define STORE_SCHEMA_H
#include "store/db.h"

/* steps[n] leads from version n to version n + 1; version 0 is an empty database. */
struct schema {
    const char *const *steps;
    int64_t version;
};

extern const struct schema schema_local, schema_shared;

/* A file's version. Refuses another program's file and a newer chaffd's, and changes nothing. */
bool schema_identify(struct db *file, const char *path, const struct schema *schema,
                     int64_t *version, struct error *err);

/* Runs the steps after `version`, in the caller's transaction. */
bool schema_run_steps(struct db *db, const struct schema *schema, int64_t version,
                      struct error *err);

/* Brings a file up to date, wholly or not at all, after copying it to PATH.vVERSION. */
bool schema_upgrade(struct db *file, const char *path, const struct schema *schema, int64_t version,
                    struct error *err);

/* Looks for damage: everywhere if `thorough`, and otherwise as far as a quick start allows. */
bool schema_check(struct db *file, const char *path, bool thorough, struct error *err);

/* Named numbers, in either engine. One that was never set is 0. */
#define FACT_FORMAT "format"               /* shared: the format version */
#define FACT_HISTORY_BYTES "history_bytes" /* the sum of history.bytes */
#define FACT_IDENTITY "identity"           /* local: a random name for this folder */
#define FACT_NODE_NUMBER "node_number"     /* local: sets its scans apart from other nodes' */
#define FACT_FOLLOWS "follows"             /* local: 1 while the ledger is a copy */
#define FACT_STAMP "stamp"                 /* local: of the last shared commit that it has */
#define FACT_UNSCRUBBED "unscrubbed"       /* local: 1 from an erasure until the scrub */

bool fact_get(struct db *db, const char *name, int64_t *value, struct error *err);
bool fact_set(struct db *db, const char *name, int64_t value, struct error *err);
bool fact_add(struct db *db, const char *name, int64_t change, struct error *err);
#endif
