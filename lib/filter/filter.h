/* The one door for callers: judging mail and learning from it. users.h, query.h and revise.h
 * hold the rest. Every call is safe on any thread. filter_reader(), filter_scan(),
 * filter_reconfigure() and filter_authenticate() wait for neither writes nor the network; others
 * may block.
 *
 * A `user` is a name as a client gave it, and is resolved here; NULL or "" means the site. Whether
 * the client may act for that user is the caller's question: see filter_acts_for(). */
#ifndef FILTER_FILTER_H
#define FILTER_FILTER_H
#include "accounts/addresses.h"
#include "learn/sources.h"
#include "mail/reader.h"

#define FILTER_MAX_GROUP 1000 /* messages in one filter_feedback_many() */

struct filter;

/* For simulations. No periodic job runs unasked, and nothing is synced. */
struct filter_simulation {
    uint64_t seed;                   /* fixes the hash keys */
    int64_t (*clock)(void *context); /* seconds; called on any thread */
    void *context;
};

/* Opens config->server.state, making admin.token if it is missing, and returns once it can scan.
 * `simulation` is NULL in real use. */
struct filter *filter_open(const struct config *config, const struct filter_simulation *simulation,
                           struct error *err);

/* Whether the files that the config names, such as the alias map, can be used. */
bool filter_check_config(const struct config *config, struct error *err);

/* Takes new settings and rereads the alias map, or keeps the old ones. A rebuild that they
 * call for starts within a second. */
bool filter_reconfigure(struct filter *filter, const struct config *config, struct error *err);

/* Makes calls that wait for a rebuild give up, so that a shutdown need not wait for it. */
void filter_interrupt(struct filter *filter);

/* Writes what is pending. No other call may be under way. */
void filter_close(struct filter *filter);

/* The form in which a message comes, which decides where a verifier's passes are believed. */
enum message_form {
    FORM_WHOLE,
    FORM_IMPORTED, /* it may be older than the removal of forged results */
    FORM_MILTER /* without the MTA's own Received field, which marks where the sender's part begins
                 */
};

/* A mail reader with the site's key and settings. */
struct mail_reader *filter_reader(struct filter *filter, enum message_form form);

struct scan_request {
    const struct sample *sample;
    const char *const *recipients; /* with or without angle brackets */
    size_t recipient_count;        /* 0: the site's model */
    const char *queue_id;          /* may be NULL */
    const char *login; /* of outgoing mail, which is never tagged, held or rejected; else NULL */
    enum channel channel;
    bool from_mta;    /* on its way to a mailbox, so silence may teach */
    bool at_delivery; /* for one user, at delivery: use the earlier scan, if there is one */
    bool
        may_be_back; /* from this host: if it names its scan, that verdict stands, with no action */
    bool queued;     /* by sendmail(1): refusing it would bounce it, so it is at most tagged */
    bool unrecorded; /* no history, no log line, no id */
};

struct scan_result {
    char id[DIGEST_TEXT_SIZE];
    /* With several users, as judge_for_all() gives it. In shadow mode the action is to accept. */
    struct judgement judgement;
    bool truncated;
    bool shadow;   /* the message must be left as it is */
    bool repeated; /* see may_be_back */
};

/* Judges, records and logs a message. It fails only without memory. */
bool filter_scan(struct filter *filter, const struct scan_request *request,
                 struct scan_result *result, struct error *err);

struct sent_request {
    const char *user; /* who sent it, as a login has proved or the admin says */
    const struct sample *sample;
    const char *const *recipients; /* of the envelope; with none, those of its headers count */
    size_t recipient_count;
    int64_t time;           /* of sending; 0 for now */
    size_t *correspondents; /* gets their number, unless it is NULL or the message is passed over */
    bool replies_only; /* answers to it get credit, but its recipients become no correspondents */
    int64_t batch;     /* of an import, whose undo takes back what only it has shown; 0 for none */
};

/* Remembers whom a user has written to, so that answers get credit. That counts at once, and is
 * saved within a second: like a scan, it waits for no write. Automatic mail is passed over, and so
 * is a delivered message that is not from this user. */
bool filter_note_sent(struct filter *filter, const struct sent_request *request, struct error *err);

struct feedback_request {
    const char *user;
    enum label label;
    const struct sample *sample; /* or NULL, with: */
    const char *id;              /* a scan id; ERROR_MISSING unless the user received it */
    enum source source;          /* only the admin may claim SOURCE_IMPORT */
    int64_t batch;               /* from filter_open_batch(), or 0 */
    bool if_junked; /* OUTCOME_UNKNOWN unless the user's label, or else their verdict, is spam */
};

struct feedback_result {
    enum outcome outcome;
    struct judgement before, after; /* for this user, around this very entry */
    bool new_sender;                /* nobody had labelled mail from its sender before */
    int64_t entry;                  /* its number in the ledger; 0 if nothing was written */
};

/* Succeeds only when the feedback is on disk and the next scan will see it. Logs it. */
bool filter_feedback(struct filter *filter, const struct feedback_request *request,
                     struct feedback_result *result, struct error *err);

/* The same for several messages, in order, all or none. */
bool filter_feedback_many(struct filter *filter, const struct feedback_request *requests,
                          size_t count, struct feedback_result *results, struct error *err);

#define BATCH_NOTE_SIZE 256 /* longer notes are cut */

/* Opens a batch, so that its feedback can be undone as one. */
bool filter_open_batch(struct filter *filter, enum source source, const char *note, int64_t *batch,
                       struct error *err);

/* Learns weak labels from scans that nobody has labelled. It runs by itself, except in a
 * simulation. */
bool filter_infer_labels(struct filter *filter, size_t *learned, struct error *err);
#endif
