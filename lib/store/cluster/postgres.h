/* The PostgreSQL engine. No call waits without a limit, though that of
 * a look-up of a host name is the resolver's. Any failure closes the connection, and statements
 * then fail at once until postgres_connect() succeeds. */
#ifndef STORE_CLUSTER_POSTGRES_H
#define STORE_CLUSTER_POSTGRES_H
#include <math.h>

#include "store/sql/db.h"

#define POSTGRES_CHANNEL "chaffd_ledger"

/* For a transaction that stands idle while the node carries out a large edit in its own file. */
#define POSTGRES_ALLOW_PAUSES "SET LOCAL idle_in_transaction_session_timeout = '10min'"

/* Checks the connection string, and does not connect yet. */
struct db *postgres_new(const char *conninfo, struct error *err);

/* From now on it goes straight to the server that `first` is connected to, if any, and so does not
 * wait for silent hosts again. `first` may be another thread's, and must outlast it. */
void postgres_connect_like(struct db *db, struct db *first);

/* Takes in what the server has sent, without waiting. False if there is no connection. Sets *news
 * if another connection has notified this one. */
bool postgres_poll(struct db *db, bool *news);

/* Values of `patience`: long enough to pass over one silent host, and for all of them. */
#define POSTGRES_WAIT 4.0
#define POSTGRES_WAIT_FOR_ALL INFINITY

/* Starts an attempt to connect, unless one is under way, and waits so many seconds for it. One that
 * takes longer goes on, for a later call; db_close() waits for it. After a failure, this fails at
 * once for a while that grows with each further one. */
bool postgres_connect(struct db *db, double patience, struct error *err);

/* Closes the connection as a failure does, for the reason given. */
void postgres_abandon(struct db *db, const struct error *why);
#endif
