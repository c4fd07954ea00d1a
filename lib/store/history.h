/* History: recent scans with each recipient's verdict, and daily totals that outlive them. */
#ifndef STORE_HISTORY_H
#define STORE_HISTORY_H
#include "base/span.h"
#include "base/verdict.h"
#include "store/store.h"

struct scan_recipient {
    const char *user;
    struct judgement judgement;
};

/* Strings are valid UTF-8 and never NULL. */
struct scan_record {
    struct digest id, fingerprint;
    int64_t time;
    int64_t serial; /* set by the store: (time, serial) orders records */
    enum channel channel;
    bool delivered; /* an MTA brought it, and was not told to hold or reject it */
    bool truncated;
    const char *queue_id, *message_id, *sender, *subject;
    struct judgement judgement; /* the one that the client was given */
    const struct scan_recipient *recipients;
    size_t recipient_count;
    struct span sample; /* packed; empty where the site keeps no text */
};

/* Writes one batch, and adds it to the totals. Not synced, and never waits for PostgreSQL to come
 * back: records reach it when it does. Writer only, outside a transaction. */
bool history_write(struct store *store, const struct scan_record *const *records, size_t count,
                   struct error *err);

/* Deletes a bounded number of the oldest records that are older than `before` or past the size.
 * Sets *more if there is more to delete. Writer only, outside a transaction. */
bool history_trim(struct store *store, int64_t before, int64_t max_bytes, bool *more,
                  struct error *err);

/* Zeroed members do not narrow the query. */
struct history_query {
    const struct digest *id, *fingerprint;
    const char *user, *queue_id, *message_id;
    const char *sender;             /* a part of the sender, in any letter case */
    const char *text;               /* a part of the sender or the subject, likewise */
    unsigned verdicts;              /* bits: 1 << verdict; the user's own if one is named */
    int64_t since, until;           /* since <= time < until */
    int64_t past_time, past_serial; /* for paging: go on after this record */
    size_t limit;
    bool oldest_first;
    bool without_samples;
    bool local; /* this node's scans suffice: do not ask PostgreSQL */
};

/* The record lasts for the call. Return false to stop early, which is no error. */
typedef bool history_fn(void *context, const struct scan_record *record);

bool history_read(struct store *store, const struct history_query *query, history_fn *each,
                  void *context, struct error *err);

#define TRAFFIC_BUCKETS 20

struct traffic_day {
    int64_t day; /* days since 1970, UTC */
    int64_t verdicts[VERDICT_COUNT];
    int64_t buckets[TRAFFIC_BUCKETS]; /* by probability, in equal steps */
};

typedef void traffic_fn(void *context, const struct traffic_day *day);

/* Every day that had a scan, oldest first. While PostgreSQL is down, this node's scans alone. */
bool history_traffic(struct store *store, traffic_fn *each, void *context, struct error *err);
#endif
