/* The questions of query.h that read the store. Each borrows a connection for the call. */
#include "filter/internal.h"
#include "filter/query.h"
#include "store/transfer.h"

#define MAX_CANDIDATES 8 /* stored scans of one message that are looked at */

/* Call worker_put() even after a failure. */
static struct store *borrow(struct filter *filter, struct worker_context **worker,
                            struct error *err)
{
    *worker = worker_take(filter->core.workers, err);
    return *worker != NULL ? worker_store(*worker, err) : NULL;
}

static bool give_back(struct worker_context *worker, bool ok)
{
    worker_put(worker);
    return ok;
}

bool filter_read_ledger(struct filter *filter, const struct ledger_query *query, ledger_fn *each,
                        void *context, struct error *err)
{
    struct worker_context *worker;
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && ledger_read(store, query, each, context, err));
}

bool filter_ledger_first(struct filter *filter, struct ledger_query query, int64_t *seq,
                         json_t **data, struct error *err)
{
    struct worker_context *worker;
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && ledger_first(store, query, seq, data, err));
}

static bool read_stored_history(struct filter *filter, const struct history_query *query,
                                history_fn *each, void *context, struct error *err)
{
    struct worker_context *worker;
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && history_read(store, query, each, context, err));
}

bool filter_read_history(struct filter *filter, const struct history_query *query, history_fn *each,
                         void *context, struct error *err)
{
    writer_flush_history(filter->writer);
    return read_stored_history(filter, query, each, context, err);
}

bool filter_traffic(struct filter *filter, traffic_fn *each, void *context, struct error *err)
{
    struct worker_context *worker;
    writer_flush_history(filter->writer);
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && history_traffic(store, each, context, err));
}

bool filter_usage(struct filter *filter, struct store_usage *usage, struct error *err)
{
    struct worker_context *worker;
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && store_usage(store, usage, err));
}

bool filter_nodes(struct filter *filter, store_node_fn *each, void *context, struct error *err)
{
    struct worker_context *worker;
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && store_nodes(store, each, context, err));
}

bool filter_backup(struct filter *filter, const char *path, struct error *err)
{
    struct worker_context *worker;
    struct transfer_summary summary;
    writer_flush_history(filter->writer);
    struct store *store = borrow(filter, &worker, err);
    return give_back(worker, store != NULL && store_backup(store, path, &summary, err));
}

struct search {
    struct history_query query;
    struct scan_record *best;
    bool from_mta, failed;
};

/* Takes a matching record if it is better than the best so far. */
static void consider(struct search *search, const struct scan_record *record, bool newer)
{
    const struct history_query *query = &search->query;
    bool from_mta = record->delivered || record->channel == CHANNEL_MILTER;
    size_t bytes;
    if (!(query->id != NULL ? digest_equal(query->id, &record->id)
                            : digest_equal(query->fingerprint, &record->fingerprint)) ||
        (query->user != NULL && scan_recipient(record, query->user) == NULL) ||
        (search->best != NULL && !(from_mta == search->from_mta ? newer : from_mta)))
        return;
    free(search->best);
    search->best = scan_record_copy(record, &bytes);
    search->failed |= search->best == NULL;
    search->from_mta = from_mta;
}

static bool consider_queued(void *context, const struct scan_record *record)
{
    consider(context, record, true);
    return true;
}

static bool consider_stored(void *context, const struct scan_record *record)
{
    struct search *search = context;
    consider(search, record, false);
    return !search->from_mta;
}

bool filter_find_scan(struct filter *filter, const struct scan_lookup *lookup,
                      struct found_scan *found, struct error *err)
{
    const struct sample *copy = lookup->copy;
    struct digest id;
    struct search search = { .query = {
                                 .id = copy == NULL ? &id : NULL,
                                 .fingerprint = copy != NULL ? &copy->fingerprint : NULL,
                                 .user = span_of(lookup->user).len > 0 ? lookup->user : NULL,
                                 .limit = MAX_CANDIDATES,
                                 .local = lookup->local,
                             } };
    *found = (struct found_scan){ 0 };
    if (copy == NULL && (lookup->id == NULL || !digest_parse(lookup->id, &id)))
        return true;

    history_queue_each(filter->core.history, consider_queued, &search);
    bool settled = search.best != NULL && (search.from_mta || copy == NULL);
    bool ok = settled || read_stored_history(filter, &search.query, consider_stored, &search, err);
    found->record = search.best;
    if (search.best != NULL)
        found->sample = filter_unpack(filter, search.best->sample);
    /* The fingerprint leaves out the sender, so this may be another sender's message. */
    if (copy != NULL && found->sample != NULL &&
        !span_equal(found->sample->field[SAMPLE_FROM], copy->field[SAMPLE_FROM]))
        found_scan_free(found);
    return ok && (!search.failed || error_no_memory(err));
}

void found_scan_free(struct found_scan *found)
{
    free(found->record);
    sample_free(found->sample);
    *found = (struct found_scan){ 0 };
}
