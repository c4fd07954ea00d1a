/* Gives a database that has gone back in time the commits that it lost.
 *
 * If nothing was written to it since, they return as they were. Otherwise the two ledgers have
 * forked: the lost commits are made again under new numbers, and the local ledger is rewound to the
 * fork and copied anew. An empty edit and a rebuild entry come last, after every number that the
 * local ledger had. They make a running node read its accounts again and rebuild its model. */
#ifndef STORE_CLUSTER_REJOIN_H
#define STORE_CLUSTER_REJOIN_H
#include "store/cluster/state.h"

/* In a transaction that holds the ledger's lock. The ledgers are the same up to entry `common`.
 * Doing it again, or on another node that has the same commits, adds nothing twice. */
bool rejoin_send(struct cluster *cluster, int64_t common, bool *forked, struct error *err);

/* After a fork, once that transaction is committed. */
bool rejoin_rewind(struct cluster *cluster, int64_t common, struct error *err);
#endif
