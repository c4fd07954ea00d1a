/* Questions to a running filter, for reports. Users here are already resolved. A function that is
 * passed to one of these calls may call the filter again. */
#ifndef FILTER_QUERY_H
#define FILTER_QUERY_H
#include "base/array.h"
#include "filter/filter.h"
#include "learn/learned.h"
#include "model/measure.h"
#include "policy/sender.h"
#include "store/history.h"

/* These wait for no disk. */

int64_t filter_now(const struct filter *filter);

/* Copies the settings in force. */
void filter_config(struct filter *filter, struct config *config);

/* NULL if nothing was kept, or if it cannot be read: one bad record must not hide the rest. */
struct sample *filter_unpack(struct filter *filter, struct span packed);

/* As tokenize_named(), with the site's key; `each` may be NULL. False without memory. */
bool filter_tokenize(struct filter *filter, const struct sample *sample, struct features *features,
                     feature_origin_fn *each, void *context);

/* Why a message gets its verdict now. */
struct explanation {
    struct judgement judgement;
    char list_owner[USER_SIZE], list_sender[USER_SIZE]; /* for RULE_ALLOW and RULE_BLOCK */
    char unproven_owner[USER_SIZE],
        unproven_sender[USER_SIZE]; /* an allow entry that lacked proof */
    struct sender from;
    struct sender_evidence sender;
    struct run passage; /* its text, where judgement.parts has one */
    int64_t correction; /* for RULE_CORRECTION: the entry of the reported near-copy */
};

/* Judges without a record. `shares` gets each feature's part of the score. */
void filter_explain(struct filter *filter, const char *user, const struct sample *sample,
                    const struct features *features, struct explanation *explanation,
                    double *shares);

struct current_label filter_current_label(struct filter *filter, const char *user,
                                          const struct digest *message);

/* Whether this feedback entry is the current label of its user and message. */
bool filter_is_current(struct filter *filter, int64_t entry);

/* Whether an undo that is in force names this entry. */
bool filter_is_undone(struct filter *filter, int64_t entry);

/* A message that the site's model has learned from people's labels, and not from silence alone. */
struct site_example {
    int64_t entry; /* that holds its sample */
    enum label label;
};

typedef ARRAY_OF(struct site_example) site_examples;

/* Appends them all, in no order. */
void filter_examples(struct filter *filter, site_examples *examples);

struct filter_status {
    int64_t scanned; /* ever */
    struct learned_counts counts;
    size_t users, contrarians;
    size_t model_features, model_bytes;
    bool trained; /* it has policy.min_learned of each class */
    bool mature;  /* and MATURE_AT */
    bool rebuilding;
    bool needs_retrain; /* the configured learner settings are not the model's */
    /* Since the start. */
    int64_t outcomes[OUTCOME_COUNT];
    int64_t outgoing[2]; /* messages, by whether they were spam */
    int64_t store_errors, history_dropped;
    int64_t trimmed_early,
        trimmed_early_at; /* scans that went for lack of room; when the last did */
    size_t feedback_queue, history_queue;
    struct error store_error; /* why writing fails; its text is empty while it works */
};

void filter_status(struct filter *filter, struct filter_status *status);

/* The probabilities of spam that the newest imported messages had before each was learned, by
 * today's calibration, oldest first. The caller frees *rows. */
bool filter_validation(struct filter *filter, struct scored **rows, size_t *count,
                       struct error *err);

/* These read the store, as the calls of store/ that they are named after. Those about history first
 * wait for the scans so far to be written. */

bool filter_read_ledger(struct filter *filter, const struct ledger_query *query, ledger_fn *each,
                        void *context, struct error *err);
bool filter_ledger_first(struct filter *filter, struct ledger_query query, int64_t *seq,
                         json_t **data, struct error *err);
bool filter_read_history(struct filter *filter, const struct history_query *query, history_fn *each,
                         void *context, struct error *err);
bool filter_traffic(struct filter *filter, traffic_fn *each, void *context, struct error *err);
bool filter_usage(struct filter *filter, struct store_usage *usage, struct error *err);
bool filter_nodes(struct filter *filter, store_node_fn *each, void *context, struct error *err);
bool filter_backup(struct filter *filter, const char *path, struct error *err);

/* As filter_read_history() oldest first, but it waits for no write. Of the scans that are not yet
 * stored, it tests only what history_matches() does, and may give one twice. */
bool filter_search_history(struct filter *filter, const struct history_query *query,
                           history_fn *each, void *context, struct error *err);

/* Names a scan by its id, or else by a copy of its message. */
struct scan_lookup {
    const char *id;
    const struct sample *copy;
    const char *user; /* one of its recipients; NULL or "" for any scan */
    bool local;       /* this node's scans suffice: do not ask PostgreSQL */
};

struct found_scan {
    struct scan_record *record; /* NULL if there is none */
    struct sample *sample;      /* NULL too where the site keeps no text */
};

/* Of several scans of a message, finds the newest that an MTA brought, since only those have the
 * envelope; else the newest. It waits for no write. Free the result even after a failure. */
bool filter_find_scan(struct filter *filter, const struct scan_lookup *lookup,
                      struct found_scan *found, struct error *err);
void found_scan_free(struct found_scan *found);
#endif
