/* Changes to the past. Each is recorded at once and returns when the new model serves; mail flows
 * meanwhile. Those that wait together share one rebuild. */
#ifndef FILTER_REVISE_H
#define FILTER_REVISE_H
#include "accounts/tokens.h"
#include "base/array.h"
#include "filter/filter.h"
#include "store/history.h"
#include "store/transfer.h"

#define UNDO_PREVIEW_SCANS 2000

/* Selects the feedback that matches every member that is set. At least one must be. The contacts
 * that an import made for one user count as one entry of imported feedback. */
struct undo_request {
    const char *user; /* NULL: anyone */
    int64_t since, until;
    int64_t batch;    /* a batch, a single entry, or an earlier undo, which is thereby undone */
    unsigned sources; /* bits: 1 << source */
    bool dry_run;
    const char *viewer; /* resolved; a dry run then looks only at the scans that they received */
};

struct undo_result {
    size_t entries;
    int64_t batch;    /* of this undo; 0 for a dry run, or if nothing matched */
    size_t rechecked; /* for a dry run: how many recent scans were judged again */
    /* Feedback by source: what is taken, and what only `sources` keeps from being taken. */
    size_t taken[SOURCE_COUNT], spared[SOURCE_COUNT];
};

/* Hears, in a dry run, of each recent verdict that would change, for any of its recipients. It
 * must not call the filter. */
typedef void undo_change_fn(void *context, const struct scan_record *scan, const char *user,
                            const struct judgement *now, const struct judgement *then);

bool filter_undo(struct filter *filter, const struct undo_request *request, undo_change_fn *each,
                 void *context, struct undo_result *result, struct error *err);

struct retrain_result {
    bool promoted;
    size_t entries; /* labels that the new model has learned */
    size_t tested;  /* newest labelled messages, judged before they were learned; 0 if too few */
    double old_error, new_error; /* (1-ROCA)% on those */
};

/* Relearns with the configured settings, unless that tests worse and `force` is off. Settings that
 * have not changed would give the same model, so they are not tested. */
bool filter_retrain(struct filter *filter, bool force, struct retrain_result *result,
                    struct error *err);

/* The name under which a user's data lies. Unlike filter_resolve() it follows no alias, since one
 * who has left is often an alias of someone who has not. The next two read names this way. */
bool filter_stored_user(struct filter *filter, const char *name, char user[USER_SIZE],
                        struct error *err);

/* Renaming to an existing user merges the two. */
bool filter_rename_user(struct filter *filter, const char *from, const char *to, struct error *err);

/* Takes the user out of ledger, history, snapshot and write-ahead log, for good, and deletes the
 * copies in the state folder that may hold them. */
bool filter_erase_user(struct filter *filter, const char *user, struct error *err);

struct restore_result {
    struct transfer_summary summary;
    size_t revoked; /* tokens of the backup that the replaced state had revoked or erased */
    ARRAY_OF(struct token) revived; /* those of which it tells nothing, oldest first */
    size_t erased;                  /* users whom the replaced state had erased since the backup */
    bool erasures_known; /* that state is of the same site and could be read, so those are all */
};

/* As store_restore(), while no filter is open. The next filter_open() revokes the first kind of
 * token, and erases those users again. Free `revived` even after a failure. */
bool filter_restore(const char *path, const char *folder, int64_t now,
                    struct restore_result *result, struct error *err);
#endif
