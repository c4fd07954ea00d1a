/* What a struct store holds. Private to this folder. */
#ifndef STORE_HANDLE_H
#define STORE_HANDLE_H
#include <limits.h>

#include "store/db.h"
#include "store/transfer.h"

struct store {
    struct db *local;
    struct shared *shared; /* NULL without PostgreSQL */
    char path[PATH_MAX];
    int lock;         /* -1 on a reader */
    int64_t identity; /* FACT_IDENTITY */
    int64_t head;     /* within a ledger transaction: its last entry */
};

/* Opens the local file alone, whether or not it follows a shared ledger. */
struct store *store_open_local(const char *folder, bool scratch, struct error *err);

/* What a database holds; `path` gives the bytes. */
bool store_count(struct db *db, const char *path, struct transfer_summary *summary,
                 struct error *err);

/* Positive. */
int64_t store_random(void);
#endif
