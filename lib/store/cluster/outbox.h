/* The shared history. Scans are written locally, listed in the outbox, and sent from there. */
#ifndef STORE_CLUSTER_OUTBOX_H
#define STORE_CLUSTER_OUTBOX_H
#include "store/cluster/state.h"

/* Both do what they can, and leave the rest for later. Trimming says whether there is more. */
void outbox_send(struct cluster *cluster);
bool outbox_trim_history(struct cluster *cluster, int64_t before, int64_t max_bytes);
#endif
