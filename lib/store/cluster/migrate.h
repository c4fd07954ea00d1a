/* Moves a site between the engines. Each way is one transaction at its destination. */
#ifndef STORE_CLUSTER_MIGRATE_H
#define STORE_CLUSTER_MIGRATE_H
#include "store/cluster/state.h"

bool migrate_to_postgres(struct cluster *cluster, struct error *err);
bool migrate_to_sqlite(struct cluster *cluster, struct error *err);
#endif
