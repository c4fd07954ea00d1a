/* What changes to the past have in common. */
#ifndef FILTER_REVISION_H
#define FILTER_REVISION_H
#include "filter/internal.h"

/* Waits for earlier revisions and their rebuilds. End it even after a failure. */
bool revision_begin(struct filter *filter, struct error *err);
void revision_end(struct filter *filter);

/* Waits for the rebuild that a committed change has asked for. A failure says that it stands. */
bool revision_wait(struct filter *filter, struct error *err);

/* Appends what `append` (which may be NULL) writes and a rebuild entry, as one transaction, and
 * waits until the new model serves. A NULL recipe keeps the one in force. */
bool revision_commit(struct filter *filter, writer_change_fn *append, void *context,
                     const struct recipe *recipe, struct error *err);

/* The recipe of the serving knowledge. */
struct recipe revision_recipe(struct filter *filter);

/* Entry numbers, in the order in which they were read. Start from { 0 }. */
struct selection {
    struct buf bytes;
};

void selection_add(struct selection *selection, int64_t seq);
const int64_t *selection_items(const struct selection *selection);
size_t selection_count(const struct selection *selection);

/* A writer_change_fn that drops a selection from the ledger. */
bool selection_drop(struct filter *filter, void *selection, struct error *err);

/* ledger_read() on a borrowed connection. */
bool filter_read_ledger(struct filter *filter, const struct ledger_query *query, ledger_fn *each,
                        void *context, struct error *err);

/* Sets *found if the query matches any entry. */
bool ledger_has(struct store *store, struct ledger_query query, bool *found, struct error *err);
#endif
