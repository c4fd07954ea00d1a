#include "filter/revision.h"

bool revision_begin(struct filter *filter, struct error *err)
{
    pthread_mutex_lock(&filter->revising);
    return rebuilder_wait(filter, err) ||
           error_set(err, err->kind, "nothing was changed: %s", err->text);
}

bool revision_wait(struct filter *filter, struct error *err)
{
    return rebuilder_wait(filter, err) ||
           error_set(err, err->kind, "the change is recorded, but %s", err->text);
}

void revision_end(struct filter *filter)
{
    pthread_mutex_unlock(&filter->revising);
}

struct revision {
    writer_change_fn *append;
    void *context;
    const struct recipe *recipe;
};

static bool append_revision(struct filter *filter, void *context, struct error *err)
{
    const struct revision *revision = context;
    return (revision->append == NULL || revision->append(filter, revision->context, err)) &&
           rebuild_append(filter, revision->recipe, err);
}

bool revision_commit(struct filter *filter, writer_change_fn *append, void *context,
                     const struct recipe *recipe, struct error *err)
{
    struct revision revision = { append, context, recipe };
    return writer_change(filter, append_revision, &revision, err) && revision_wait(filter, err);
}

struct recipe revision_recipe(struct filter *filter)
{
    struct recipe recipe = court_open(filter).knowledge->recipe;
    court_close(filter);
    return recipe;
}

void selection_add(struct selection *selection, int64_t seq)
{
    buf_add(&selection->bytes, &seq, sizeof seq);
}

const int64_t *selection_items(const struct selection *selection)
{
    return (const void *)selection->bytes.data;
}

size_t selection_count(const struct selection *selection)
{
    return selection->bytes.len / sizeof(int64_t);
}

bool selection_drop(struct filter *filter, void *selection, struct error *err)
{
    return ledger_drop(filter->writer.store, selection_items(selection), selection_count(selection),
                       filter_now(filter), err);
}

bool filter_read_ledger(struct filter *filter, const struct ledger_query *query, ledger_fn *each,
                        void *context, struct error *err)
{
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL && ledger_read(workspace->store, query, each, context, err);
    filter_return(filter, workspace);
    return ok;
}

static bool note_found(void *context, const struct entry *entry)
{
    (void)entry;
    *(bool *)context = true;
    return false;
}

bool ledger_has(struct store *store, struct ledger_query query, bool *found, struct error *err)
{
    query.limit = 1;
    query.without_samples = true;
    *found = false;
    return ledger_read(store, &query, note_found, found, err);
}
