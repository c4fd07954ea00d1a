/* The table of nodes that follow the shared ledger, and how far. A node is a state folder. */
#ifndef STORE_CLUSTER_NODES_H
#define STORE_CLUSTER_NODES_H
#include "store/cluster/state.h"

/* Registering needs the ledger's lock. */
bool nodes_register(struct cluster *cluster, struct error *err);
bool nodes_report(struct cluster *cluster, struct error *err);
bool nodes_leave(struct cluster *cluster, struct error *err);

/* Rows of name, last entry, entries lacking and time last seen. */
bool nodes_select(struct db *db, struct db_rows *rows, struct error *err);
#endif
