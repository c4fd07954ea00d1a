/* The PostgreSQL engine. No call waits without a limit, except that libpq
 * looks up host names by itself. Any failure closes the connection, and statements then fail at
 * once until postgres_connect() succeeds. */
#ifndef STORE_CLUSTER_POSTGRES_H
#define STORE_CLUSTER_POSTGRES_H
#include "store/sql/db.h"

#define POSTGRES_CHANNEL "chaffd_ledger"

/* For a transaction that stands idle while the node carries out a large edit in its own file. */
#define POSTGRES_ALLOW_PAUSES "SET LOCAL idle_in_transaction_session_timeout = '10min'"

/* Checks the connection string, and does not connect yet. */
struct db *postgres_new(const char *conninfo, struct error *err);

/* Takes in what the server has sent, without waiting. False if there is no connection. Sets *news
 * if another connection has notified this one. */
bool postgres_poll(struct db *db, bool *news);

/* Starts or continues an attempt to connect. Without `wait` it never blocks, so it takes a few
 * calls. After a failure, it fails at once for a while that grows with each further one. */
bool postgres_connect(struct db *db, bool wait, struct error *err);

/* Closes the connection as a failure does, for the reason given. */
void postgres_abandon(struct db *db, const struct error *why);
#endif
