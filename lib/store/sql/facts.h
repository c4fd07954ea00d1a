/* Named numbers, in either engine. One that was never set is 0. */
#ifndef STORE_SQL_FACTS_H
#define STORE_SQL_FACTS_H
#include "store/sql/db.h"

#define FACT_FORMAT "format"               /* shared: the format version */
#define FACT_HISTORY_BYTES "history_bytes" /* the sum of history.bytes */
#define FACT_FUTURE_SINCE "future_since"   /* when history was found to have scans of the future */
#define FACT_IDENTITY "identity"           /* local: under which it last joined the nodes */
#define FACT_NODE_NUMBER "node_number"     /* local: sets its scans apart from other nodes' */
#define FACT_FOLLOWS "follows"             /* local: 1 while the ledger is a copy */
#define FACT_UNSCRUBBED "unscrubbed"       /* local: after an erasure, the next page to scrub */
#define FACT_TIME "time"                   /* local: the latest time of day that was certain */
#define FACT_REVOKE "revoke_" /* local, with a token's id: that id, until the next start */
/* Likewise, with HASH_TIME: how many such edits the ledger must have. */
#define FACT_ERASE "erase_"

bool fact_get(struct db *db, const char *name, int64_t *value, struct error *err);
bool fact_set(struct db *db, const char *name, int64_t value, struct error *err);
bool fact_add(struct db *db, const char *name, int64_t change, struct error *err);

/* A positive number for an identity or a stamp. */
int64_t fact_random(void);
#endif
