/* The questions of query.h that read the store. Each borrows a connection for the call. */
#include "filter/internal.h"
#include "filter/query.h"
#include "store/transfer.h"

#define MAX_CANDIDATES 8  /* scans of one message that are looked at */
#define MAX_SAME_TEXT 200 /* and of the same text from any sender */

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

struct queued_matches {
    const struct history_query *query;
    ARRAY_OF(struct scan_record *) records;
};

static bool copy_if_matching(void *context, const struct scan_record *record)
{
    struct queued_matches *matches = context;
    struct scan_record *copy =
        history_matches(matches->query, record) ? scan_record_copy(record, &(size_t){ 0 }) : NULL;
    if (copy != NULL && !array_add(&matches->records, copy))
        free(copy);
    return matches->records.count < matches->query->limit;
}

struct stoppable {
    history_fn *each;
    void *context;
    bool go_on;
};

static bool pass_on(void *context, const struct scan_record *record)
{
    struct stoppable *to = context;
    return to->go_on = to->each(to->context, record);
}

bool filter_search_history(struct filter *filter, const struct history_query *query,
                           history_fn *each, void *context, struct error *err)
{
    /* The queue is copied first, since a record leaves it only once it is in the store. */
    struct queued_matches queued = { query, .records = { 0 } };
    struct stoppable to = { each, context, true };
    history_queue_each(filter->core.history, copy_if_matching, &queued);
    bool ok = read_stored_history(filter, query, pass_on, &to, err);
    for (size_t i = 0; i < queued.records.count; i++) {
        if (to.go_on)
            pass_on(&to, queued.records.items[i]);
        free(queued.records.items[i]);
    }
    array_free(&queued.records);
    return ok;
}

struct search {
    struct history_query query;
    struct digest message; /* unless the query has an id */
    size_t candidates;
    struct scan_record *best;
    bool from_mta, failed;
};

/* Takes a matching record if it is better than the best so far. */
static void consider(struct search *search, const struct scan_record *record, bool newer)
{
    if (!history_matches(&search->query, record))
        return;
    const struct digest message = scan_message_key(record);
    bool from_mta = scan_is_from_mta(record);
    if (search->query.id == NULL && !digest_equal(&search->message, &message))
        return;
    search->candidates += !newer;
    if (search->best != NULL && !(from_mta == search->from_mta ? newer : from_mta))
        return;
    free(search->best);
    search->best = scan_record_copy(record, &(size_t){ 0 });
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
    return !search->from_mta && search->candidates < MAX_CANDIDATES;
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
                                 .limit = MAX_SAME_TEXT,
                                 .local = lookup->local,
                             } };
    *found = (struct found_scan){ 0 };
    if (copy != NULL)
        search.message = sample_key(copy);
    else if (lookup->id == NULL || !digest_parse(lookup->id, &id))
        return true;

    history_queue_each(filter->core.history, consider_queued, &search);
    bool settled = search.best != NULL && (search.from_mta || copy == NULL);
    bool ok = settled || read_stored_history(filter, &search.query, consider_stored, &search, err);
    found->record = search.best;
    if (search.best != NULL)
        found->sample = filter_unpack(filter, search.best->sample);
    return ok && (!search.failed || error_no_memory(err));
}

void found_scan_free(struct found_scan *found)
{
    free(found->record);
    sample_free(found->sample);
    *found = (struct found_scan){ 0 };
}
