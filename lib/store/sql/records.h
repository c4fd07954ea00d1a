/* What the ledger and history hold. The only header here that is not private to lib/store. */
#ifndef STORE_SQL_RECORDS_H
#define STORE_SQL_RECORDS_H
#include "base/span.h"
#include "base/verdict.h"

/* The numbers of both enums are stored: add to them, never renumber. */
enum entry_kind {
    ENTRY_FEEDBACK, /* data is a packed sample, or empty for LABEL_NONE; elsewhere it is JSON */
    ENTRY_KEY,      /* the first entry: the site's hash keys */
    ENTRY_BATCH,    /* opens a batch, whose number is this entry's */
    ENTRY_UNDO,     /* names entries that no longer count */
    ENTRY_REBUILD,  /* learner settings; the model is replayed from here */
    ENTRY_SETTINGS,
    ENTRY_TOKEN,
    ENTRY_LIST,
    ENTRY_EDIT, /* the store's own: earlier entries were dropped or renamed */
    ENTRY_CONTACTS,
    ENTRY_ALARM, /* a login has sent a burst of spam, or the admin has cleared that */
    ENTRY_SWEEP, /* what a sweep did with one message */
    ENTRY_SENT,  /* no data; an import has made contacts for this user, which an undo of it hides */
    ENTRY_KIND_COUNT
};

enum source {
    SOURCE_REPORT,
    SOURCE_IMPORT,
    SOURCE_SILENCE,
    SOURCE_IMPLIED,  /* by a move that may not mean it, or that a mail client made by itself */
    SOURCE_UPSTREAM, /* an earlier filter's verdict */
    SOURCE_TRAP,     /* it was sent to an address that gets only spam */
    SOURCE_COUNT
};

/* As against what the admin imported for them, or chaffd inferred. */
static inline bool source_is_users_own(enum source source)
{
    return source == SOURCE_REPORT || source == SOURCE_IMPLIED;
}

struct entry {
    int64_t seq; /* from 1, rising, never used twice */
    int64_t time;
    enum entry_kind kind;
    const char *user; /* "" is the site */
    int64_t batch;    /* 0 for none */
    struct span data;
    /* Feedback only, except that a batch and ENTRY_SENT have a source. */
    enum label label;
    enum source source;
    enum verdict was;          /* what chaffd had said of the message */
    struct digest fingerprint; /* the sample_key(); in format 1, the sample's bare fingerprint */
};

struct scan_recipient {
    const char *user;
    struct judgement judgement;
};

#define LIKENESS_KEYS 7

/* Keyed hashes, of which similar messages share at least one. 0 is none. */
struct likeness {
    uint32_t keys[LIKENESS_KEYS];
};

/* Strings are valid UTF-8 and never NULL. */
struct scan_record {
    struct digest id, fingerprint;
    int64_t time;
    int64_t serial; /* set by the store: (time, serial) orders records */
    enum channel channel;
    bool delivered; /* an MTA brought it, and was not told to hold or reject it */
    /* An alias led to a recipient that the scan with this id did not know of. This record adds
     * them, and is no scan of its own. */
    bool follow_up;
    bool truncated;
    bool shadow;   /* its recipients were not shown the verdict */
    bool trapped;  /* an MTA brought it for none but learning.traps */
    bool flagged;  /* another filter had called it spam */
    bool upstream; /* an MTA brought it past the filter of policy.upstream */
    bool no_from;  /* the message had no From address, so `sender` is the envelope's */
    const char *queue_id, *message_id, *sender, *subject;
    const char *sender_name, *mail_from; /* of From, and the envelope's; empty in format 1 */
    const char *login;          /* the user who sent it after SMTP AUTH; empty for incoming mail */
    struct likeness likeness;   /* of delivered mail whose text is kept */
    struct judgement judgement; /* the one that the client was given */
    const struct scan_recipient *recipients;
    size_t recipient_count;
    struct span sample; /* packed; empty where the site keeps no text */
};

#define HISTORY_MAX_WORDS 10

/* Zeroed members do not narrow the query. */
struct history_query {
    const struct digest *id, *fingerprint;
    const char *user, *queue_id, *message_id;
    uint32_t alike;     /* one key of its likeness */
    const char *from;   /* with `user` only: the whole sender. It misses scans in format 1 */
    const char *sender; /* a part of the sender, in any letter case */
    /* Words, each a part of the sender, their name, the envelope sender or the subject, likewise.
     * The last of HISTORY_MAX_WORDS is all the rest of the text. */
    const char *text;
    unsigned verdicts; /* bits: 1 << verdict; the user's own if one is named, and else anyone's */
    int64_t since, until;           /* since <= time < until */
    int64_t past_time, past_serial; /* for paging: go on after this record */
    size_t limit;
    bool sent; /* `user` is the login that sent it, and not a recipient */
    bool oldest_first;
    bool without_samples;
    bool without_follow_ups;
    bool local; /* this node's scans suffice: do not ask PostgreSQL */
};

/* What trimming the history has done. */
struct trimmed {
    size_t early; /* scans that went for lack of room, before their time */
    bool more;    /* is left to delete */
};

/* Whose data takes most room. */
struct largest {
    char user[USER_SIZE]; /* "" for nobody's */
    size_t others;        /* further recipients of the same scans */
    int64_t bytes;
};

#define TRAFFIC_BUCKETS 20

struct traffic_day {
    int64_t day; /* days since 1970, UTC */
    int64_t verdicts[VERDICT_COUNT];
    int64_t buckets[TRAFFIC_BUCKETS]; /* by probability, in equal steps */
};

typedef void traffic_fn(void *context, const struct traffic_day *day);
#endif
