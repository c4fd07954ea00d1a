/* Read-only views of a running filter, for reports. Users here are already resolved. */
#ifndef FILTER_QUERY_H
#define FILTER_QUERY_H
#include "filter/users.h"
#include "tokenize/tokenize.h"

/* One thread's tools, lent by the filter. */
struct workspace {
    struct store *store; /* a reading connection */
    struct tokenizer *tokenizer;
    struct sample_codec *codec;
    struct features features;
    struct workspace *next; /* the filter's own */
};

struct workspace *filter_borrow(struct filter *filter, struct error *err);
void filter_return(struct filter *filter, struct workspace *workspace);

/* Waits until the scans so far are in the store, or until writing them has failed. */
void filter_flush(struct filter *filter);

bool filter_nodes(struct filter *filter, store_node_fn *each, void *context, struct error *err);
bool filter_backup(struct filter *filter, const char *path, struct error *err);

int64_t filter_now(const struct filter *filter);

/* Copies the settings in force. */
void filter_config(struct filter *filter, struct config *config);

/* Why a message gets its verdict now. */
struct reasons {
    struct judgement judgement;
    char list_owner[USER_SIZE], list_sender[USER_SIZE]; /* for RULE_ALLOW and RULE_BLOCK */
    int64_t correction; /* for RULE_CORRECTION: the entry of the reported near-copy */
};

/* Judges without a record. `shares` is NULL, or gets each feature's part of the score. */
void filter_explain(struct filter *filter, const char *user, const struct sample *sample,
                    const struct features *features, struct reasons *reasons, double *shares);

/* The label that stands for this user and message. */
struct current_label {
    enum label label; /* LABEL_NONE if there is none */
    enum source source;
    int64_t entry;
};

struct current_label filter_current_label(struct filter *filter, const char *user,
                                          const struct digest *fingerprint);

/* Whether an undo that stands names this entry. */
bool filter_is_undone(struct filter *filter, int64_t entry);

struct filter_status {
    int64_t scanned;              /* ever */
    int64_t learned[LABEL_COUNT]; /* distinct messages that someone gave each label */
    int64_t site[LABEL_COUNT];    /* messages that the site's model was taught as each */
    int64_t silence;              /* labels that stand by silence */
    int64_t position;             /* the last ledger entry in the model */
    int64_t last_feedback;        /* 0 for never; silence does not count */
    size_t users, contrarians;
    size_t model_features, model_bytes;
    bool trained; /* it has policy.min_learned of each class */
    bool rebuilding;
    bool needs_retrain; /* the configured learner settings are not the model's */
    /* Since the start. */
    int64_t outcomes[OUTCOME_COUNT];
    int64_t store_errors, history_dropped;
    size_t feedback_queue, history_queue;
    char store_error[512]; /* why writing fails; empty while it works */
};

/* Waits for no disk. */
void filter_status(struct filter *filter, struct filter_status *status);

struct trial {
    float score;
    uint32_t spam;
};

#define FILTER_MAX_TRIALS 50000

/* The newest imported messages' scores from before each was learned, oldest first. The caller
 * frees *trials. */
bool filter_trials(struct filter *filter, struct trial **trials, size_t *count, struct error *err);

double filter_probability(struct filter *filter, double score);
#endif
