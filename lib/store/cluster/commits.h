/* The table of commits, in either engine. Each transaction of the shared ledger leaves a random
 * stamp under its last entry's number, and each node copies these with the entries. So two ledgers
 * are the same up to any commit that both have. */
#ifndef STORE_CLUSTER_COMMITS_H
#define STORE_CLUSTER_COMMITS_H
#include "store/sql/db.h"

struct commit {
    int64_t seq, stamp;
    int64_t origin; /* its first stamp, if it was lost and has been made again; else its own */
};

typedef ARRAY_OF(struct commit) commit_list;

/* With a new stamp. An `origin` of 0 is for a commit that is made for the first time. */
struct commit commit_new(int64_t seq, int64_t origin);

/* In PostgreSQL this also tells the other nodes. */
bool commits_add(struct db *db, struct commit commit, struct error *err);

/* The last one up to that entry; zeroes if there is none. */
bool commits_last(struct db *db, int64_t seq, struct commit *commit, struct error *err);

/* Appends those after that entry to the list. */
bool commits_read(struct db *db, int64_t after, commit_list *list, struct error *err);

/* Adds the entries and commits after the last commit of `to`. `from` must not change meanwhile. */
bool commits_copy(struct db *from, struct db *to, struct error *err);

/* Where the last commit that both have ends; 0 if there is none. */
bool commits_last_common(struct db *one, struct db *other, int64_t *seq, struct error *err);
#endif
