/* What a struct store holds. Private to this folder. */
#ifndef STORE_HANDLE_H
#define STORE_HANDLE_H
#include <limits.h>

#include "store/cluster/cluster.h"

struct store {
    struct db *local;
    struct cluster *cluster;       /* NULL without PostgreSQL */
    struct old_format *old_format; /* after an upgrade, on the writer */
    char path[PATH_MAX];
    bool scratch;     /* as in struct store_options */
    int lock;         /* -1 on a reader */
    int64_t identity; /* new at each start, so that copies of a folder differ */
    int64_t head;     /* within a ledger transaction: its last entry */
};

/* Opens the local file alone, whether or not it follows a shared ledger. */
struct store *store_open_local(const char *folder, bool scratch, struct error *err);

/* Gives it a connection to PostgreSQL, which is made when first needed. */
bool store_attach(struct store *store, const char *conninfo, struct error *err);
#endif
