/* The second look at delivered mail, and the record of the sweeps that act on it. The filter moves
 * no mail: chaffctl does, and says here what it did. Users are already resolved. */
#ifndef FILTER_SWEEP_H
#define FILTER_SWEEP_H
#include "base/when.h"
#include "filter/filter.h"

#define SECOND_LOOK_SECONDS (3 * WHEN_DAY) /* the age of the scans and the reports that count */
#define SECOND_LOOK_MAX_FINDINGS 20000     /* the rest are found once these have been swept */

/* Whose reports speak for a finding. */
enum grounds {
    GROUNDS_NONE,
    GROUNDS_OWN, /* its recipient's */
    GROUNDS_ADMIN,
    GROUNDS_USERS, /* those of several users */
    GROUNDS_COUNT
};

/* One user's copy of a message that lies in the wrong folder, as far as chaffd knows. */
struct finding {
    struct digest id;
    char user[USER_SIZE];
    enum label label; /* what it has turned out to be */
    enum grounds grounds;
    int64_t campaign; /* the ledger entry of the oldest report that speaks for it */
};

struct second_look_counts {
    int64_t waiting[LABEL_COUNT];
    bool complete; /* no limit was reached */
};

typedef void finding_fn(void *context, const struct finding *finding);

/* Gives the findings by campaign, user and id. `each` may call the filter, but not this. With
 * `fresh` it looks again first. Otherwise it does so only if that is cheap or has not been done for
 * a while, so that whoever asks cannot keep a processor busy. `each` may be NULL. */
bool filter_second_look(struct filter *filter, bool fresh, finding_fn *each, void *context,
                        struct error *err);

/* Of the last look, which runs by itself after feedback. It waits for nothing. */
struct second_look_counts filter_second_look_counts(struct filter *filter);

/* The names are stored. */
enum sweep_outcome {
    SWEEP_MOVED,  /* noted before the move, so that no crash can leave one that cannot be undone */
    SWEEP_FAILED, /* that move did not happen, and the next sweep tries again */
    SWEEP_READ,   /* its user has read the spam. From here on, no sweep touches the message again */
    SWEEP_GONE,   /* it is not where it was delivered to */
    SWEEP_UNDONE,
    SWEEP_OUTCOME_COUNT
};

extern const char *const grounds_names[GROUNDS_COUNT];
extern const char *const sweep_outcome_names[SWEEP_OUTCOME_COUNT];

/* What a sweep did about one finding. */
struct sweep_step {
    int64_t sweep; /* the entry of that sweep's first step */
    const char *user;
    struct digest id;
    enum label label;
    enum sweep_outcome outcome;
    int64_t entry, time; /* when it is read */
};

/* Durable on return. A `sweep` of 0 begins one, and gets its number. ERROR_MISSING unless the user
 * received that scan. A move is ERROR_CONFLICT if they have labelled the message meanwhile. */
bool filter_note_step(struct filter *filter, struct sweep_step *step, struct error *err);

/* Return false to stop early, which is no error. */
typedef bool sweep_step_fn(void *context, const struct sweep_step *step);

/* The steps among the entries that this query finds. */
bool filter_read_steps(struct filter *filter, struct ledger_query query, sweep_step_fn *each,
                       void *context, struct error *err);

/* The label under which sweeps have filed this user's copy; LABEL_NONE if it lies as delivered. */
enum label filter_swept_as(struct filter *filter, const struct scan_record *scan, const char *user);

/* Whether a message in a mailbox is the very one of this scan. ERROR_MISSING for an unknown id. */
bool filter_is_scanned_copy(struct filter *filter, const char *id, const struct sample *copy,
                            bool *same, struct error *err);

/* For lib/filter: what the last look found. NULL without memory. */
struct second_look *second_look_new(void);
void second_look_free(struct second_look *look);
#endif
