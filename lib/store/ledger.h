/* The ledger: everything that was taught or decided, in order. */
#ifndef STORE_LEDGER_H
#define STORE_LEDGER_H
#include <jansson.h>

#include "store/sql/records.h"
#include "store/store.h"

extern const char *const entry_kind_names[ENTRY_KIND_COUNT];
extern const char *const source_names[SOURCE_COUNT];

/* Starts a transaction on the writer. With PostgreSQL it takes the ledger's lock and first brings
 * the local copy up to date, so that ledger_read() then shows every earlier entry. */
bool ledger_begin(struct store *store, struct error *err);

/* Sets entry->seq. */
bool ledger_append(struct store *store, struct entry *entry, struct error *err);

/* Each of these three appends an ENTRY_EDIT, which every copy of the ledger carries out.
 * Erasing takes the user's entries and history, and leaves the name nowhere. */
bool ledger_drop(struct store *store, const int64_t *seqs, size_t count, int64_t time,
                 struct error *err);
bool ledger_erase_user(struct store *store, const char *user, int64_t time, struct error *err);
bool ledger_rename_user(struct store *store, const char *from, const char *to, int64_t time,
                        struct error *err);

/* Erases the user who has this ledger_user_hash(), and appends the edit even if there is none. */
bool ledger_erase_hash(struct store *store, int64_t user_hash, int64_t time, struct error *err);

/* The ledger_user_hash() of the name that this entry erases or renames; 0 if it does neither. */
int64_t ledger_edited_user(const struct entry *entry);
int64_t ledger_user_hash(const char *user);

/* Success means durable. Failure ends the transaction. With PostgreSQL the entries may have been
 * committed even so; they then arrive by ledger_follow(). */
bool ledger_commit(struct store *store, struct error *err);
void ledger_rollback(struct store *store);

/* Copies what other nodes appended, each of their transactions whole. Cheap when there is nothing,
 * so that the writer can call it twenty times a second. Does nothing without PostgreSQL. */
bool ledger_follow(struct store *store, struct error *err);

/* Zeroed members do not narrow the query. */
struct ledger_query {
    int64_t after, before; /* seq, both exclusive */
    int64_t since, until;  /* time; since <= time < until */
    unsigned kinds;        /* bits: 1 << kind */
    unsigned sources;      /* bits, for feedback and batches; with no kinds, feedback alone */
    const char *user;      /* "" is the site */
    int64_t batch;         /* its entries, and the entry with this number */
    size_t limit;
    bool newest_first;
    bool without_samples; /* leaves the data of feedback empty, and is much faster */
};

/* The query for the one entry with this number. */
#define LEDGER_ENTRY(seq)                                                                          \
    ((struct ledger_query){ .after = (seq)-1, .before = (seq) + 1, .limit = 1 })

/* The entry lasts for the call. Return false to stop early, which is no error. The function may
 * read from the same connection. */
typedef bool ledger_fn(void *context, const struct entry *entry);

/* On the writer or a reader. Long reads go in slices, so they never starve checkpoints. */
bool ledger_read(struct store *store, const struct ledger_query *query, ledger_fn *each,
                 void *context, struct error *err);

/* The number of the last entry; 0 if there is none. */
bool ledger_head(struct store *store, int64_t *seq, struct error *err);

/* What a user has added by their own doing. Taking it back does not lessen it; deleting does. */
struct ledger_usage {
    int64_t bytes;
    int64_t reports; /* on the day (UTC) of `now` */
};

bool ledger_usage(struct store *store, const char *user, int64_t now, struct ledger_usage *usage,
                  struct error *err);

/* For entries whose data is JSON. */

/* Takes over `data`, which may be NULL after a failed allocation. */
bool ledger_append_json(struct store *store, struct entry *entry, json_t *data, struct error *err);

/* The number of the first entry that matches, or 0. `data` may be NULL; otherwise it gets that
 * entry's data, or NULL if there is none that can be read. */
bool ledger_first(struct store *store, struct ledger_query query, int64_t *seq, json_t **data,
                  struct error *err);

/* A new reference, or ERROR_DAMAGED. */
json_t *entry_data(const struct entry *entry, struct error *err);

/* Members of such data, which may be NULL. One that is missing is "", 0 or false. */
const char *entry_text(const json_t *data, const char *name);
int64_t entry_number(const json_t *data, const char *name);
bool entry_flag(const json_t *data, const char *name);
#endif
